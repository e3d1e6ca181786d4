import os
import re
from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pytest

from srclib.tables import read_table, write_labels, xlsx

SIMPLE = "x,class\n1,a\n2,\n"


def values_of(path):
    return list(openpyxl.load_workbook(path).worksheets[-1].values)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_gains_three_columns_and_nothing_else_changes(text_file, encoding):
    path = text_file('Größe\r\nid;x;class\r\n"007"; 1,50;a\r\n\r\n008;2\r\n009;3;b', encoding)
    output = write_labels(path, path.with_stem("out"), ["b"] * 3, [0.75] * 3, encoding=encoding)
    assert output.read_bytes() == (
        'Größe\r\nid;x;class;label;confidence;origin\r\n"007"; 1,50;a;a;;given\r\n'
        "\r\n008;2;;b;0,75;predicted\r\n009;3;b;b;;given"
    ).encode(encoding)


def test_a_workbook_keeps_its_types_and_sheets(workbook_file):
    day = datetime(2024, 2, 1)
    path = workbook_file(data=[["id", "day", "class"], ["007", day, 1], ["008", day]])
    output = write_labels(path, path.with_stem("out"), ["1", "1"], [1, 0.5])
    assert openpyxl.load_workbook(output).sheetnames == ["Sheet", "data"]
    assert values_of(output)[1:] == [
        ("007", day, 1, 1, None, "given"),
        ("008", day, None, 1, 0.5, "predicted"),
    ]


def test_a_workbooks_copy_keeps_formulas_with_their_results_and_every_other_part(workbook_file):
    rows = [["x", "class"], ["=1+1", "<a&b>"], [3]]
    made = workbook_file(sums=[["=SUM(data!A2:A3)"]], data=rows)
    path = made.with_stem("computed")
    with ZipFile(made) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(b"1</f><v ?(/>|></v>)", b"1</f><v>2</v>", old.read(name)))
    output = write_labels(path, path.with_stem("out"), ["<a&b>"] * 2, [1, 0.5])
    assert values_of(output)[1] == ("=1+1", "<a&b>", "<a&b>", None, "given")
    assert openpyxl.load_workbook(output)["sums"]["A1"].value == "=SUM(data!A2:A3)"
    assert read_table(output)[0]["x"].tolist() == [2, 3]
    with ZipFile(path) as old, ZipFile(output) as new:
        assert sum(old.read(name) != new.read(name) for name in old.namelist()) == 1


def test_a_copy_in_another_format_says_what_it_lacks(ods_file):
    path = ods_file([["x", "class"], [7, 1], [2.5, ""]])
    with pytest.warns(UserWarning, match="Formulas, formats and other sheets"):
        as_text, as_sheet = (
            write_labels(path, path.with_suffix(suffix), ["1", "1"], [1, 0.5])
            for suffix in (".csv", ".xlsx")
        )
    assert as_text.read_text().splitlines()[1:] == ["7,1,1,,given", "2.5,,1,0.5,predicted"]
    assert values_of(as_sheet)[2] == (2.5, None, 1, 0.5, "predicted")


def test_text_written_to_a_workbook_stays_text(text_file):
    path = text_file("id;x;class\n007;1,5;=1+1\n008;02;\n")
    output = write_labels(path, path.with_suffix(".xlsx"), ["=1+1"] * 2, [1, 1])
    assert [row[:4] for row in values_of(output)[1:]] == [
        ("007", 1.5, "=1+1", "=1+1"),
        ("008", "02", None, "=1+1"),
    ]
    assert all(
        cell.data_type != "f" for row in openpyxl.load_workbook(output).active for cell in row
    )


@pytest.mark.parametrize(
    ("label", "written"),
    [
        *((label, f"'{label}") for label in ["=1+1", "@a", "+A1", "-NOW()", "+a|b!c", "-1+1"]),
        *((label, label) for label in ["-2", "+ve", "-ve control", "+/-", "++"]),
    ],
)
def test_a_label_added_to_a_text_file_is_no_formula(text_file, label, written):
    path = text_file(f"x,class\n1,{label}\n2,\n")
    output = write_labels(path, path.with_suffix(".tsv"), [label] * 2, [1, 1])
    assert output.read_text().splitlines()[-1] == f"2\t\t{written}\t1.0\tpredicted"


@pytest.mark.parametrize("character", ["\x1b", "\ufffe", "\uffff"])
def test_text_that_no_workbook_can_hold_is_refused_by_line(text_file, character):
    path = text_file(f"x,class\nred{character},a\n")
    with pytest.raises(ValueError, match=r"Line 2.*control character"):
        write_labels(path, path.with_suffix(".xlsx"), ["a"], [1])


def test_a_users_column_keeps_its_name(text_file):
    path = text_file("x,Label\n1,a\n")
    output = write_labels(path, path.with_stem("out"), ["a"], [1], target="label")
    assert output.read_text().startswith("x,Label,srclib_label,srclib_confidence,srclib_origin\n")


def test_a_row_that_was_never_labelled_stays_blank(text_file):
    path = text_file(SIMPLE)
    assert (
        write_labels(path, path.with_stem("out"), ["a", -1], [1, 0]).read_text().endswith("2,,,,\n")
    )


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to", None])
def test_the_input_is_never_overwritten(text_file, link):
    path = text_file(SIMPLE)
    alias = path.with_stem("alias") if link else path.parent / ".." / path.parent.name / path.name
    if link:
        getattr(alias, link)(path)
    with pytest.raises(ValueError, match="is the input"):
        write_labels(path, alias, ["a", "a"], [1, 1], overwrite=True)
    assert path.read_text() == SIMPLE


def test_another_file_is_replaced_only_on_request(text_file):
    path = text_file(SIMPLE)
    output = path.with_stem("out")
    output.write_text("precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_labels(path, output, ["a", "a"], [1, 1])
    assert output.read_text() == "precious"
    assert "predicted" in write_labels(path, output, ["a", "a"], [1, 1], overwrite=True).read_text()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_replaced_file_stays_private_and_a_link_to_it_stays_a_link(text_file):
    path = text_file(SIMPLE)
    private = path.with_stem("private")
    private.touch(0o600)
    link = path.with_stem("link")
    link.symlink_to(private)
    write_labels(path, link, ["a", "a"], [1, 1], overwrite=True)
    assert link.is_symlink()
    assert "predicted" in private.read_text()
    assert private.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("labels", "message"), [(["a"], "2 rows"), ([0, 0], "not one of")])
def test_labels_that_do_not_fit_the_table_write_nothing(text_file, labels, message):
    path = text_file(SIMPLE)
    with pytest.raises(ValueError, match=message):
        write_labels(path, path.with_stem("out"), labels, [1] * len(labels))
    assert not path.with_stem("out").exists()


def merged(path, *ranges):
    workbook = openpyxl.load_workbook(path)
    for cells in ranges:
        workbook["data"].merge_cells(cells)
    workbook.save(path)
    return path


def test_the_new_columns_lie_beyond_a_merged_last_column(workbook_file):
    path = workbook_file(data=[["Title"], ["x", "class"], [1, "a"], [2]])
    output = write_labels(merged(path, "A1:K1", "B3:D3"), path.with_stem("out"), ["a"] * 2, [1, 1])
    assert values_of(output)[2][:7] == (1, "a", None, None, "a", None, "given")


def test_a_copy_wider_than_a_sheet_is_refused(workbook_file, text_file, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_COLUMNS", 4)
    for path in (text_file(SIMPLE), workbook_file(data=[["x", "class"], [1, "a"], [2]])):
        with pytest.raises(ValueError, match=r"4 columns.*Write a \.csv"):
            write_labels(path, path.with_name("out.xlsx"), ["a", "a"], [1, 1])
        assert not path.with_name("out.xlsx").exists()


@pytest.mark.parametrize("label", ["_x000D_", 1234567890123456])
def test_a_label_comes_back_from_a_workbook_unchanged(text_file, workbook_file, label):
    rows = [["x", "class"], [1.5, label], [2.5, None]]
    for path in (text_file(f"x,class\n1.5,{label}\n2.5,\n"), workbook_file(data=rows)):
        given = read_table(path)[1][0]
        output = write_labels(path, path.with_name(f"{path.suffix}.xlsx"), [given] * 2, [1, 1])
        assert (
            read_table(output, "label", drop=["class", "confidence", "origin"])[1].tolist()
            == [given] * 2
        )
