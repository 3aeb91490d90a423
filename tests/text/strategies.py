from hypothesis import strategies as st

AWKWARD = [
    *["Ana Ruiz", "Oslo", " Lima ", "U.S.", "'s", "n't", "8.4", "-", ". ", " ", "\r\n", "\n\n", "[SEP]", "</s>", "<s>"],
    *["\u200b", "\u200c", "\u200d", "\u00ad", "\u0301", "\ufe0f", "\u0600", "\ufeff", "\x00", "\ud800", "\u2028"],
    *["👩\u200d🔬", "🇳", "北京", "。", "दिल्ली", "ก็", "\u1112\u1161\u11ab", "القاهرة", "İ", "ﬁ", "@a", "www.a.b"],
]

texts = st.lists(st.one_of(st.sampled_from(AWKWARD), st.characters()), max_size=40).map("".join)
