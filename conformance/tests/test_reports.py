import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from harness import BUILD, TOYS, broken, isobit, isobit_json, refusal

FILES = ["--junit=report.xml", "--html=report.html"]
ONE_CASE = ["conform", "--device=cpu", "--filter=add/f32/exact/short"]


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(Path("report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def single(text):
    return np.uint32(int(re.search(r"\(0x(\w{8})\)", text)[1], 16)).view(np.float32)


def test_a_failure_shows_its_inputs_in_every_form():
    words = ["conform", *broken("flushed_subnormals"), "--filter=mul/f32/exact/underflow"]
    (case,) = isobit_json(*words, status=1)["devices"][0]["cases"]
    wrong = case["mismatch"]
    a, b = map(single, wrong["inputs"])
    assert single(wrong["expected"]) == a * b != single(wrong["actual"]) == 0
    assert wrong["ulp"] == abs(a * b).view(np.uint32)
    terminal = isobit(*words, *FILES, status=1).stdout
    junit = ElementTree.parse("report.xml").find("*/testcase/failure").text
    for text in [terminal, junit, Page().text]:
        for part in [*wrong["inputs"], wrong["expected"], wrong["actual"], case["reproduce"]]:
            assert part in text
        assert f"{wrong['ulp']} ULP" in text


def test_a_failed_sum_names_its_own_terms():
    words = ["conform", *broken("f32_accumulation"), "--filter=sum/f32/exact/positive-short-rows"]
    wrong = isobit_json(*words, status=1)["devices"][0]["cases"][0]["mismatch"]
    assert wrong["input_count"] == len(wrong["inputs"]) == 6
    total = sum(float(single(term)) for term in wrong["inputs"])
    assert np.float32(total) == single(wrong["expected"])


def test_the_grid_has_an_op_in_each_row_and_a_dtype_in_each_column():
    words = ["conform", *broken("saturating_overflow"), "--filter=[am][du][dl]/*/exact/overflow"]
    rows = [
        re.split(r"\s\s+", line.strip()) for line in isobit(*words, status=1).stdout.split("\n")
    ]
    assert rows[1:4] == [
        ["f32", "f16", "bf16"],
        ["add", "1/1", "1 FAILED", "1/1"],
        ["mul", "1/1", "1/1", "1/1"],
    ]


def test_the_json_says_what_was_checked_and_with_what(cpu):
    (device,) = cpu["devices"]
    plugin = Path(device["plugin"]["path"])
    assert plugin == (BUILD / "plugins/isobit_cpu.so").resolve()
    np.save("plugin.npy", np.fromfile(plugin, np.uint8))
    assert device["plugin"]["digest"] == isobit_json("run", "copy", "plugin.npy")["digest"]
    assert any("libdnnl.so." in library for library in device["libraries"])
    assert (cpu["format"], cpu["seed"], cpu["level"]) == (1, 0, "quick")
    assert cpu["machine"]["kernel"].startswith("Linux")
    assert re.fullmatch(r"\d+\.\d+\..*", cpu["libraries"]["mpfr"])
    assert "host's pool" in device["threads"]


def test_the_report_says_when_the_plugin_owns_the_threads():
    words = ["conform", "--plugin", TOYS / "isobit_toy.so", "--filter=add/f32/exact/threads"]
    assert "the host's pool was not used" in isobit(*words).stdout


def test_junit_counts_nothing_as_a_pass_that_is_none():
    words = ["conform", *broken("half"), "--plugin", TOYS / "isobit_toy.so", *FILES]
    isobit(*words, "--filter=sum/f16/*/positive-rows", status=1)
    marks = {
        suite.get("name"): [[mark.tag for mark in case] for case in suite.iter("testcase")]
        for suite in ElementTree.parse("report.xml").getroot()
    }
    assert marks == {"half:0": [[], ["skipped"]], "toy:0": [["skipped"], ["skipped"], ["failure"]]}


def test_the_page_stands_alone_with_grid_histograms_and_derivations():
    isobit("conform", "--device=cpu", "--filter=matmul/f32/*/bell", *FILES)
    page = Page()
    assert page.tags.count("figure") == 2
    assert ("class", "passed") in page.attributes
    assert "γ = (1 + u)" in page.text  # noqa: RUF001
    assert [link for key, link in page.attributes if key in ("href", "src")] == ["#bounds"]


def test_a_plugins_strings_stay_text():
    words = ["conform", *broken("hostile_strings"), "--filter=add/f32/exact/short"]
    shown = '<script>alert("&")</script>]]>?[2J?????PASS: café'
    terminal = isobit(*words, *FILES, status=1).stdout
    failure = ElementTree.parse("report.xml").find("*/testcase/failure")
    listing = isobit("devices", *broken("hostile_strings")).stdout
    for text in [terminal, listing, failure.get("message"), Page().text]:
        assert shown in text
        assert all(letter == "\n" or letter.isprintable() for letter in text)
        assert "\nPASS: caf" not in text
    assert "script" not in Page().tags
    assert isobit(*words, "--json", status=1).stdout.isascii()


def test_a_bad_report_path_is_refused_and_no_file_is_touched():
    Path("report.xml").write_text("old")
    for path, cause in {
        "absent/page": "No such",
        ".": "regular",
        "report.xml": "too",
        "": "",
    }.items():
        assert cause in refusal(*ONE_CASE, "--junit=report.xml", "--html", path)
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("report.xml", "old")]


def test_no_file_is_replaced_when_standard_output_cannot_be_written():
    np.save("x.npy", np.ones(3, np.float32))
    for words in [
        [*ONE_CASE, "--html=old.npy"],
        ["run", "sum", "x.npy", "-o", "old.npy", "--json"],
    ]:
        Path("old.npy").write_text("old")
        with Path("/dev/full").open("w") as full:
            command = [BUILD / "tools/isobit", *words]
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        assert (result.returncode, Path("old.npy").read_bytes()) == (2, b"old")
        assert "cannot write to standard output" in result.stderr
        assert sorted(file.name for file in Path().iterdir()) == ["old.npy", "x.npy"]
