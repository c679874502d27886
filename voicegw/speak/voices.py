"""The default voice for each language, female then male, in the naming of each kind of engine."""

Voices = tuple[str, str]

# Edge's names are also what a command gets as {voice} when its config names none.
_EDGE = """
am-ET Mekdes Ameha; ar-SA Zariyah Hamed; bn-IN Tanishaa Bashkar; de-DE Katja Conrad; el-GR Athina Nestoras;
en-IN Neerja Prabhat; es-ES Elvira Alvaro; fa-IR Dilara Farid; fr-FR Denise Henri; gu-IN Dhwani Niranjan;
he-IL Hila Avri; hi-IN Swara Madhur; ja-JP Nanami Keita; ka-GE Eka Giorgi; km-KH Sreymom Piseth; kn-IN Sapna Gagan;
ko-KR SunHi InJoon; lo-LA Keomany Chanthavong; ml-IN Sobhana Midhun; mr-IN Aarohi Manohar; my-MM Nilar Thiha;
ne-NP Hemkala Sagar; ru-RU Svetlana Dmitry; si-LK Thilini Sameera; ta-IN Pallavi Valluvar; te-IN Shruti Mohan;
th-TH Premwadee Niwat; uk-UA Polina Ostap; ur-IN Gul Salman; zh-CN Xiaoxiao Yunxi
"""
EDGE_VOICES: dict[str, Voices] = {
    locale[:2]: (f"{locale}-{female}Neural", f"{locale}-{male}Neural")
    for locale, female, male in map(str.split, _EDGE.split(";"))
}
PIPER_VOICES: dict[str, Voices] = {"en": ("en_US-ljspeech-medium", "en_US-john-medium")}


def espeak_voices(language: str) -> Voices:
    name = "cmn" if language == "zh" else language
    return f"{name}+f3", name
