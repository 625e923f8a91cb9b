import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skeletal_learning as sl
from shapes import DATA, needs_data, polydata


@pytest.fixture(scope="module")
def stored(srep, tmp_path_factory):
    path = tmp_path_factory.mktemp("srep") / "a.srep.json"
    srep.save(path)
    return path


def edited(stored, change):
    content = json.loads(stored.read_text())
    change(content)
    path = stored.with_name("edited.srep.json")
    path.write_text(json.dumps(content))
    return path


def triples(content):
    return [
        each
        for line in content["EllipticalSRep"]["Skeleton"]
        for node in line
        for s in node.values()
        for each in s.values()
    ]


def test_the_file_has_slicersalts_layout(srep, stored):
    content = json.loads(stored.read_text())
    grid = content["EllipticalSRep"]
    assert (grid["CrestPoints"], grid["Steps"], len(grid["Skeleton"])) == (24, 2, 24)
    assert [sorted(node) for node in grid["Skeleton"][0]][1:] == [
        ["DownSpoke", "UpSpoke"],
        ["CrestSpoke", "DownSpoke", "UpSpoke"],
    ]
    assert grid["Skeleton"][1][0] == grid["Skeleton"][23][0]
    spoke = grid["Skeleton"][5][1]["DownSpoke"]
    assert np.add(spoke["SkeletalPoint"]["Value"], spoke["Direction"]["Value"]) == pytest.approx(
        srep.down_tips[5, 1]
    )
    assert all(
        each["CoordinateSystem"] == "LPS" and {*map(type, each["Value"])} == {float}
        for each in triples(content)
    )


def test_a_round_trip_keeps_everything(srep, stored):
    loaded = sl.load(stored)
    assert loaded.tips == pytest.approx(srep.tips, abs=1e-13)
    assert np.array_equal(loaded.bases, srep.bases)
    assert (loaded.space, loaded.quality) == ("LPS", srep.quality)


def test_each_triple_has_its_own_space(srep, stored):
    def to_ras(content):
        for triple in triples(content)[::3]:
            triple.update(
                CoordinateSystem="RAS", Value=np.multiply(triple["Value"], [-1, -1, 1]).tolist()
            )

    assert sl.load(edited(stored, to_ras)).tips == pytest.approx(srep.tips)


def test_anticlockwise_lines_are_reversed(srep, stored):
    def reverse(content):
        lines = content["EllipticalSRep"]["Skeleton"]
        lines[1:] = lines[:0:-1]

    assert sl.load(edited(stored, reverse)).tips == pytest.approx(srep.tips)


def test_a_byte_order_mark_and_display_settings_are_kept_harmless(stored, tmp_path):
    path = edited(stored, lambda content: content.update(Display={"Opacity": 0.5}))
    path.write_text(path.read_text(), encoding="utf-8-sig")
    sl.load(path).save(tmp_path / "again.srep.json")
    assert json.loads((tmp_path / "again.srep.json").read_text())["Display"] == {"Opacity": 0.5}


def test_saving_needs_a_known_space(shape, tmp_path):
    with pytest.raises(sl.InputError, match="space"):
        sl.fit_srep(polydata(shape)).save(tmp_path / "a.srep.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content.pop("EllipticalSRep"), "EllipticalSRep"),
        (lambda content: content["EllipticalSRep"]["Skeleton"].pop(), "24 lines"),
        (lambda content: content["EllipticalSRep"].update(Steps=10**9), "declares"),
        (
            lambda content: content["EllipticalSRep"]["Skeleton"][3][2].pop("CrestSpoke"),
            "CrestSpoke",
        ),
        (lambda content: triples(content)[7].update(Value=[1.0, float("nan"), 0.0]), "finite"),
        (lambda content: triples(content)[7].update(Value=[1.0]), "three numbers"),
        (lambda content: triples(content)[7].update(Value=["a", None, 1]), "damaged"),
        (lambda content: [each.update(Value=[0.0, 0.0, 0.0]) for each in triples(content)], "flat"),
        (lambda content: content["SkeletalLearning"].update(format_version=99), "upgrade"),
        (lambda content: content["SkeletalLearning"]["quality"].pop("asymmetry"), "damaged"),
    ],
)
def test_damage_is_named(stored, change, message):
    with pytest.raises(sl.InputError, match=message):
        sl.load(edited(stored, change))


@given(share=st.floats(0, 0.999))
def test_a_truncated_file_is_refused(stored, share):
    path, text = stored.with_name("cut.srep.json"), stored.read_bytes()
    path.write_bytes(text[: int(share * len(text))])
    with pytest.raises(sl.InputError, match="damaged"):
        sl.load(path)


@needs_data
def test_slicersalts_own_files_open_and_survive(tmp_path):
    paths = sorted(DATA.glob("salt-fits/*.srep.json"))
    assert paths
    for path in paths:
        srep = sl.load(path)
        assert srep.volume > 1000
        srep.save(tmp_path / path.name)
        before, after = (
            np.sort([t["Value"] for t in triples(json.loads(p.read_text()))], 0)
            for p in (path, tmp_path / path.name)
        )
        assert after == pytest.approx(before, abs=1e-12)
