import json

import pandas as pd
import pytest

from aggregation.errors import InputError
from aggregation.reading import Ambiguous, Choices, ItemChoices, ItemFile, TruthFile, load_truth
from tests.reading.helpers import file_of, workbook

ADDRESS = "https://example.org/1.jpg"


def items(content, **choices):
    with ItemFile(file_of(content), ItemChoices(**choices)) as file:
        return [row[1:] for row in file.rows()]


@pytest.mark.parametrize(
    "content",
    [
        'ref,text,source\n01,"Hi, you",web\n',
        "My texts\n\nID;Text;source;\n01;Hi, you;web;\n",
        json.dumps([{"data": {"ref": "01", "text": "Hi, you", "source": "web"}}]),
        workbook(Sheet=[["ref", "text", "source"], ["01", "Hi, you", "web"]]),
    ],
    ids=["csv", "untidy", "tasks", "xlsx"],
)
def test_extra_columns_are_kept(content):
    assert items(content) == [("01", "Hi, you", "", {"source": "web"})]


@pytest.mark.parametrize("content", ["text\nYes, sure.\nNo\n", "Yes.\nNo\n", '["Yes.", "No"]'])
def test_a_list_of_texts_loses_no_line(content):
    first, second = (row[1] for row in items(content))
    assert (first[:3], first[-1], second) == ("Yes", ".", "No")


def test_a_bare_list_of_addresses_is_images():
    assert items(f"{ADDRESS}\n{ADDRESS}?2\n") == [("", "", ADDRESS, {}), ("", "", ADDRESS + "?2", {})]


def test_the_address_beside_a_text_is_only_kept():
    assert items(f"text,url\nHi,{ADDRESS}\n") == [("", "Hi", "", {"url": ADDRESS})]


def test_unknown_columns_are_asked_about():
    content = "title,review\nDune,Long\n"
    with pytest.raises(Ambiguous) as asked:
        items(content)
    assert (asked.value.choice, asked.value.candidates) == ("text", ["title", "review"])
    assert items(content, ref="title", text="review") == [("Dune", "Long", "", {})]


def test_bad_items_are_listed_and_the_rest_are_read():
    with ItemFile(file_of(f"ref,image_url\na,javascript:alert(1)\nb,\nc,{ADDRESS}\n")) as file:
        assert [row.ref for row in file.rows()] == ["c"]
        assert [row.line for row in file.report.bad_rows] == [2, 3]


def test_truth_of_both_kinds():
    assert load_truth(file_of("item,labels\n01,sun|sky\n02,\n")) == {"01": ("sky", "sun"), "02": ()}
    assert load_truth(file_of("Task;Label\n01;a|b\n02;\n")) == {"01": ("a|b",)}


@pytest.mark.parametrize(
    "source", [{1: "pug"}, pd.Series({1: "pug"}), [(1, "pug")], [{"task": 1, "truth": "pug"}]]
)
def test_truth_from_python(source):
    assert load_truth(source) == {"1": ("pug",)}


def test_no_gold_is_an_empty_dict():
    assert load_truth({}) == {}


def test_gold_has_features_and_explanations():
    with TruthFile(file_of("item,label,feature:hair,explanation\ni,pug,short,Flat face\n")) as file:
        assert (file.kind, file.features) == ("category", ["hair"])
        assert list(file.rows()) == [(2, "i", ("pug",), {"hair": "short"}, "Flat face", "")]


def test_two_right_answers_for_one_item_are_refused():
    assert load_truth(file_of("item,label\ni,pug\ni,Pug\n")) == {"i": ("pug",)}
    with pytest.raises(InputError, match=r"Line 3: .* another right answer"):
        load_truth(file_of("item,label\ni,pug\ni,husky\n"))


def test_a_row_with_words_that_could_be_headers_is_still_a_row():
    assert [row[1] for row in items("word\ncat\nphoto\ndog\n")] == ["cat", "photo", "dog"]
    assert [row[1] for row in items("text,kind,via\nHi,chat,web\nLook,photo,link\n")] == ["Hi", "Look"]
    assert [row[1] for row in items("Texts for May\ntext\nHi\n")] == ["Hi"]


@pytest.mark.parametrize("header", ["", "review\n"])
def test_a_list_of_sentences_is_not_cut_at_its_commas(header):
    texts = ["It was all good.", "Slow, but fine.", "Bad; never again.", "Good, really good.", "Fine."]
    assert [text for _, text, *_ in items(header + "\n".join(texts))] == texts


def test_a_list_of_addresses_is_not_cut_at_its_commas():
    addresses = [ADDRESS, "https://example.org/w_9,h_9/2.jpg", "https://example.org/3.jpg"]
    assert [address for _, _, address, _ in items("\n".join(addresses))] == addresses


def test_a_short_row_does_not_make_a_table_a_list():
    assert items("review,stars\nGood,5\nBad\n", text="review")[1] == ("", "Bad", "", {"stars": ""})


@pytest.mark.parametrize(
    "texts",
    [
        ['"Wait, he said', "No quotes", 'Fine then"'],
        ['"Great" is the word', "b", "c"],
        ["a", '"Never closed', "c"],
    ],
)
def test_quotes_in_a_tsv_that_never_quotes_are_text(texts):
    content = "ref\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [text for _, text, *_ in items(content)] == texts


def test_a_quoted_tsv_cell_can_span_lines():
    assert [text for _, text, *_ in items('ref\ttext\n1\t"a\nb"\n2\tc\n')] == ["a\nb", "c"]


def test_a_set_is_no_right_answer_to_a_category():
    assert load_truth(file_of("item,labels\na,x\n"), Choices(kind="category")) == {"a": ("x",)}
    with pytest.raises(InputError, match="several labels where one belongs"):
        load_truth(file_of("item,labels\na,x|y\n"), Choices(kind="category"))
