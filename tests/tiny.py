"""A corpus and random encoders that are small enough to train in a second."""

import re
import string

from spansieve import Document, Entity

MARKED = [
    "[Ana Ruiz|PER] lives in [Oslo|LOC].",
    "[Oslo|LOC] is cold, says [Omar|PER].",
    "We met [Omar|PER] at the [Bank of Peru|ORG] today.",
    "The [Bank of Peru|ORG] hired [Ana Ruiz|PER].",
    "Nothing happened today.",
    "An [Oslo|LOC]-based firm moved to [Lima|LOC].",
    "[Lima|LOC] welcomed [Li Wei|PER] and [Omar|PER].",
    "[Li Wei|PER] works at [Acme|ORG].",
    "[Acme|ORG] is a firm in [Lima|LOC].",
    "It is cold, and we moved.",
]
# Enough steps and a high enough rate for a random encoder to learn the corpus by heart.
OVERFIT = {"epochs": 25, "patience": 25, "batch_size": 4, "encoder_lr": 3e-3, "head_lr": 1e-2, "quiet": True}

SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "[SEP]", "[PAD]"]
ARCHITECTURES = {
    "bert": ("wordpiece", {}),
    "distilbert": ("wordpiece", {"hidden_dim": 64}),
    "roberta": ("bpe", {}),
    "xlm-roberta": ("unigram", {}),
    "modernbert": ("bpe", {"cls_token_id": 0, "sep_token_id": 2}),
}


def document(marked, **fields):
    """`[Oslo|LOC]` marks an entity. Marks may nest."""
    text, entities, starts = "", [], []
    for part in re.split(r"(\[|\|\w+\])", marked):
        if part == "[":
            starts.append(len(text))
        elif part.startswith("|"):
            start = starts.pop()
            entities.append(Entity(start, len(text), text[start:], part[1:-1]))
        else:
            text += part
    return Document(text, entities, **fields)


def corpus():
    return [document(marked) for marked in MARKED]


def found(entities):
    return [(entity.text, entity.label) for entity in entities]


def places(entities):
    return [(entity.start, entity.end, entity.label) for entity in entities]


def make_tokenizer(kind):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

    texts = [each.text for each in corpus()]
    words = sorted({word for text in texts for word in re.findall(r"\w\w+", text)})
    characters = list(string.ascii_letters + string.digits + string.punctuation)
    if kind == "wordpiece":
        pieces = [*SPECIALS, *characters, *(f"##{each}" for each in characters), *words]
        tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "unigram":
        pieces = [(piece, 0.0) for piece in SPECIALS] + [(piece, -9.0) for piece in ["▁", *characters]]
        tokenizer = Tokenizer(models.Unigram(pieces + [(f"▁{word}", -2.0) for word in words], unk_id=3))
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=SPECIALS, initial_alphabet=alphabet, show_progress=False)
        tokenizer.train_from_iterator([f" {text}" for text in texts], trainer)
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return tokenizer


def make_encoder(folder, architecture="bert", tags=None, size=32):
    """A random encoder, or with `tags` a random token classifier, saved as Hugging Face saves them."""
    import torch
    import transformers

    kind, special = ARCHITECTURES[architecture]
    tokenizer = make_tokenizer(kind)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=size,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=2 * size,
        max_position_embeddings=34,
        pad_token_id=1,
        bos_token_id=0,
        eos_token_id=2,
        **special,
        **({"id2label": dict(enumerate(tags))} if tags else {}),
    )
    torch.manual_seed(0)
    auto = transformers.AutoModelForTokenClassification if tags else transformers.AutoModel
    auto.from_config(config).save_pretrained(folder)
    return str(folder)
