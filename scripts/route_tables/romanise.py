"""Types Malayalam words in Latin letters, in the ways that people do."""

import re
from random import Random

from voicegw.route.letters import to_sounds

# Sounds, and their spellings with the usual one first. A repeat makes a spelling likelier.
_HABITS = (
    "അ=a ആ=a,aa ഇ=i ഈ=ee,ee,ee,i ഉ=u ഊ=oo,oo,u ഋ=ru,ri എ=e ഏ=e ഐ=ai ഒ=o ഓ=o ഔ=au,ou ക=k ഖ=kh ഗ=g ഘ=gh ങ=ng ച=ch ഛ=ch "
    "ജ=j ഝ=jh ഞ=nj ട=t,d,d ഠ=th,d ഡ=d ഢ=dh ണ=n ത=th ഥ=th ദ=d,d,dh ധ=dh,dh,d ന=n പ=p ഫ=ph,f ബ=b ഭ=bh,bh,b മ=m യ=y ര=r "
    "റ=r ല=l ള=l ഴ=zh വ=v ശ=sh,sh,s ഷ=sh സ=s ഹ=h ൺ=n ൻ=n ർ=r ൽ=l ൾ=l ൿ=k ം=m ഃ=h '= "
    "കക=kk,kk,kk,k യകക=ykk,kk,kk,k ങങ=ng,ng,ng,nng ങക=nk,nk,ng ചച=ch,ch,ch,cch ചഛ=ch ഞഞ=nj ഞച=nch,nj ടട=tt,tt,tt,t "
    "ണട=nd,nd,nd,nt തത=th,th,th,tth തഥ=th ദധ=ddh,dh ദദ=dd,ddh,dh നറ=nt,nt,nt,nd പപ=pp,pp,pp,p മപ=mb,mp ററ=tt,tt,t "
    "സററ=st ഷട=sht,sht,st സസ=ss,s ശശ=ss,ssh,sh യയ=yy,yy,y മമ=mm,mm,m സവ=sw,sv ശവ=shw,sw,sv"
)
_SPELLINGS = {sounds: ways.split(",") for sounds, ways in (habit.split("=") for habit in _HABITS.split())}
_SOUNDS = re.compile("|".join(sorted(_SPELLINGS, key=len, reverse=True)))


def romanise(word: str, random: Random | None = None) -> str:
    """The usual spelling; with `random`, any of the common ones."""
    ways = [_SPELLINGS[sounds] for sounds in _SOUNDS.findall(to_sounds(word))]
    if word.endswith("്"):
        ways.append(["u", "u", ""])
    return "".join(random.choice(spellings) if random else spellings[0] for spellings in ways)
