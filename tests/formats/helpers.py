"""Small samples of every format, and short ways to read them."""

import json

from typer import Typer
from typer.testing import CliRunner

from spansieve.cli.data import check, convert
from spansieve.cli.scoring import score

ZOE = [("Zoë Ek", "PER"), ("Oslo", "LOC")]
TEXT = "Zoë Ek left Oslo"
WORDS, TAGS = TEXT.split(), ["B-PER", "I-PER", "O", "B-LOC"]
TRIPLES = [[0, 6, "PER"], [12, 16, "LOC"]]


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def lines(template, header=""):
    return header + "".join(
        template.format(i=i, w=w, t=t) + "\n" for i, (w, t) in enumerate(zip(WORDS, TAGS, strict=True), 1)
    )


def annotation(person, *triples, **more):
    values = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [label]} for a, b, label in triples]
    return {"completed_by": person, "result": [{"type": "labels", "value": value} for value in values], **more}


def task(*annotations):
    return {"id": 7, "data": {"text": TEXT}, "annotations": list(annotations)}


def objects(*keys, triples=TRIPLES):
    return [dict(zip(keys, triple, strict=True)) for triple in triples]


# Each says that TEXT has the entities ZOE.
SAMPLES = {
    "two columns": lines("{w} {t}"),
    "tag first": lines("{t}\t{w}"),
    "conll 2003": lines("{w} NNP I-NP {t}", "-DOCSTART- -X- O O\n\n"),
    "index first": lines("{i}\t{w}\t{t}\t-", f"# sent_id = 1\n# text = {TEXT}\n"),
    "named columns": lines("{i}\tX\t{w}\t{t}", "# global.columns = id lemma form ner\n"),
    "conllu features": lines("{i}\t{w}\t_\tX\tSpaceAfter=No|name={t}", "1-2\tZoëEk\t_\t_\t_\n"),
    "germeval": lines("{i}\t{w}\t{t}\tO", "#\thttp://example.org\t[2009]\n"),
    "entity links": "0\tZoë\tB-PER\tQ1\n1\tEk\tI-PER\tQ1\n2\tleft\tO\n3\tOslo\tB-LOC\tQ2\n\n" + "0\tso\tO\n" * 4,
    "multiconer": lines("{w} _ _ {t}", "# id 5f0c\tdomain=en\n"),
    "suffixed tags": "Zoë PER-B\nEk PER-I\nleft O\nOslo LOC-B\n",
    "bare labels": "Zoë\tPER\nEk\tPER\nleft\tO\nOslo\tLOC\n\nit\tO\n\nis\tO\n\nso\tO\n",
    "small prefixes": "Zoë b-PER\nEk i-PER\nleft o\nOslo b-LOC\n",
    "bars": lines("{w}|{t}"),
    "csv": lines("1,{w},NN,{t}", "Sentence #,Word,POS,Tag\n"),
    "csv with a title": lines("{t};{w};;", "Labels of May;;;\n;;;\nLABEL;TOKEN;;\n"),
    "csv from excel": lines('"{w}";"{t}"', "sep=;\nword;tag\n"),
    "csv in french": lines("{w};{t}", "Mot;Étiquette\n"),
    "tsv": lines("1\t{w}\t{t}", "sentence_id\twords\tlabels\n"),
    "csv of lists": f'tokens,ner_tags\n"{WORDS}","{TAGS}"\n',
    "csv of arrays": f"tokens,ner_tags\n{str(WORDS).replace(',', '')},{str(TAGS).replace(',', '')}\n",
    "csv of spaced tags": f"text,labels\n{TEXT},{' '.join(TAGS)}\n",
    "csv of spans": f'id,text,label\n1,{TEXT},"{TRIPLES}"\n',
    "pipes": " ".join(f"{w}|NN|{t}" for w, t in zip(WORDS, TAGS, strict=True)) + "\n",
    "native": jsonl({"text": TEXT, "entities": objects("start", "end", "label")}),
    "doccano": jsonl({"text": TEXT, "label": TRIPLES}),
    "doccano, pretty": json.dumps({"text": TEXT, "entities": objects("start_offset", "end_offset", "label")}, indent=1),
    "prodigy": jsonl({"text": TEXT, "spans": objects("start", "end", "label"), "tokens": [{}], "answer": "accept"}),
    "label studio": json.dumps([task(annotation(1, *TRIPLES), annotation(2, *TRIPLES))]),
    "spacy tuples": json.dumps([[TEXT, {"entities": TRIPLES}]], indent=1),
    "spacy tuple lines": jsonl([TEXT, {"entities": TRIPLES}]),
    "wrapped tuples": json.dumps({"classes": ["PER"], "annotations": [[TEXT, {"entities": TRIPLES}]]}),
    "spacy 2": json.dumps(
        [{"paragraphs": [{"sentences": [{"tokens": objects("orth", "ner", triples=zip(WORDS, TAGS, strict=True))}]}]}]
    ),
    "hugging face": jsonl({"tokens": WORDS, "pos_tags": [1, 1, 2, 1], "ner_tags": TAGS}),
    "gliner": json.dumps([{"tokenized_text": WORDS, "ner": [[0, 1, "PER"], [3, 3, "LOC"]]}]),
    "genia": jsonl(
        {
            "tokens": WORDS,
            "entity_mentions": objects("start", "end", "entity_type", triples=[[0, 2, "PER"], [3, 4, "LOC"]]),
        }
    ),
    "w2ner": jsonl({"sentence": WORDS, "ner": [{"index": [0, 1], "type": "PER"}, {"index": [3], "type": "LOC"}]}),
    "text and word spans": jsonl({"text": TEXT, "tokens": WORDS, "spans": [[0, 2, "PER"], [3, 4, "LOC"]]}),
    "scierc": jsonl({"sentences": [WORDS], "ner": [[[0, 1, "PER"], [3, 3, "LOC"]]], "doc_key": "a"}),
    "strings": jsonl({"text": TEXT, "entities": objects("text", "type", triples=ZOE)}),
    "strings by label": jsonl({"text": TEXT, "entities": {label: [text] for text, label in ZOE}}),
    "cluener": jsonl({"text": TEXT, "label": {label: {TEXT[a:b]: [[a, b - 1]]} for a, b, label in TRIPLES}}),
    "dataturks": jsonl(
        {
            "content": TEXT,
            "annotation": [
                {"label": [label], "points": [{"start": a, "end": b - 1, "text": TEXT[a:b]}]} for a, b, label in TRIPLES
            ],
        }
    ),
    "massive": jsonl({"utt": TEXT, "annot_utt": "[PER : Zoë Ek] left [LOC : Oslo]"}),
    "webanno": (
        f"#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Name|kind\n\n\n#Text={TEXT}\n"
        "1-1\t0-3\tZoë\tPER[1]\n1-2\t4-6\tEk\tPER[1]\n1-3\t7-11\tleft\t_\n1-4\t12-16\tOslo\tLOC\n"
    ),
    "conll 2012": "".join(
        f"a/b 0 {i} {w} NN * - - - - {t} -\n"
        for i, (w, t) in enumerate(zip(WORDS, ["(PER*", "*)", "*", "(LOC)"], strict=True))
    ),
}
# These too, by their --format. To predict on, they are plain text unless that is given.
MARKED = {
    "xml": '<doc><s><ENAMEX TYPE="PER">Zoë Ek</ENAMEX> left <ENAMEX TYPE="LOC">Oslo</ENAMEX></s></doc>\n',
    "brackets": "[Zoë Ek](PER) left [LOC : Oslo]\n",
    "rasa": 'nlu:\n- intent: go\n  examples: |\n    - [Zoë Ek](PER) left [Oslo]{"entity": "LOC"}\n',
    "pubtator": f"1|t|{TEXT}\n1\t0\t6\tZoë Ek\tPER\n1\t12\t16\tOslo\tLOC\n",
}


def found(documents):
    return [(entity.text, entity.label) for document in documents for entity in document.entities]


def save(folder, content, name="data"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def command(*arguments, stdin=None):
    """The standard output of a command, run in this process."""
    app = Typer()
    for function in (check, convert, score):
        app.command()(function)
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
