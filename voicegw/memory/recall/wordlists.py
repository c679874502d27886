"""Words that say little about a subject, and English forms that a stemmer cannot link. Model-written."""

_ENGLISH = """
    a about after again all also am an and any anything are aren as at be because been before being both but by can
    could couldn d did didn do does doesn doing don done during each ever for from get got had hasn has have haven
    having he hello her here hers herself hey hi him himself his how i if in into is isn it its just kind let likely
    ll m many me might more most much my myself no nor not now of off oh ok okay on once only or other our ours out
    over please re really s same she should so some something such t than thank thanks that the their theirs them
    then there these they this those through to too type up us ve very was wasn we were what when where which while
    who whom whose why will with would wouldn wow yeah yes you your yours
"""
_MALAYALAM = """
    ആ ഈ ഒരു അത് ഇത് അതെ അല്ല ഇല്ല ആണ് ആണോ ഉണ്ട് ഉണ്ടോ ആയി ആയിരുന്നു എന്ന് എന്ന ഞാൻ എന്റെ എനിക്ക് എന്നെ നീ നിന്റെ
    നിങ്ങൾ നിങ്ങളുടെ നമ്മൾ ഞങ്ങൾ അവൻ അവൾ അവർ എന്ത് എന്താ എന്താണ് എന്തായിരുന്നു എവിടെ എവിടെയാ എവിടെയാണ് എപ്പോൾ
    എപ്പോഴാണ് എങ്ങനെ എങ്ങനെയാണ് ഏത് ഏതാണ് ആര് ആരാണ് എത്ര എത്രയാണ് ശരി പക്ഷേ പിന്നെ ഒന്ന് കൂടി
"""
_MANGLISH = """
    aa ee oru athu ithu athe alla illa aanu aano anu ano undu undo und aayi aayirunnu ennu enna njan njaan ente
    enikku enik enne nee ninte ningal ningalude nammal njangal avan aval avar enthu entha enthaa enthanu enthaanu
    evide evideya evideyaa evideyanu evideyaanu eppol eppo eppozha engane ethu ethanu ethaanu aaru aaranu ethra
    ethrayanu sheri shari pakshe pinne onnu koodi
"""
STOP_WORDS = frozenset((_ENGLISH + _MALAYALAM + _MANGLISH).split())

_IRREGULAR = """
    become:became begin:began,begun bite:bitten break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children,kid,kids choose:chose,chosen come:came dig:dug draw:drew,drawn drink:drank,drunk drive:drove,driven
    eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
    forget:forgot,forgotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden
    hold:held keep:kept know:knew,known lead:led learn:learnt leave:left lend:lent lose:lost make:made man:men
    mean:meant meet:met mouse:mice pay:paid person:people ride:rode,ridden run:ran say:said see:saw,seen seek:sought
    sell:sold send:sent shoot:shot sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown tooth:teeth
    understand:understood wake:woke wear:wore,worn wife:wives win:won woman:women write:wrote,written
    mother:mom,mum,mommy,mummy father:dad,daddy grandmother:grandma,granny grandfather:grandpa
    favorite:favourite,fave,fav color:colour photo:picture,pictures,pic,pics,photograph movie:film,films
"""
BASE_FORMS = {
    form: base for base, forms in (group.split(":") for group in _IRREGULAR.split()) for form in forms.split(",")
}
