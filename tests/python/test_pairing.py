"""A map over two lists of files gives each file its own partner, or refuses."""

import json
import random
import shutil
from pathlib import Path

import pytest
from runners import Cwl, Kubeflow, Refused, Snakemake
from support import DECLARATIONS, step, stored


def write(folder, names):
    """Each file holds its name, up to the first dot."""
    for name in names.split():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name.partition(".")[0])
    return Path(folder)


def pairs(*words, name="pairs"):
    assert "warning" not in step(DECLARATIONS, name, *words).stderr
    return stored("pairs")


def refusal(*words, name="pairs"):
    return step(DECLARATIONS, name, *words, code=3).stderr


def folders(left, right):
    write("l", left), write("r", right)
    return "--left", "l/**", "--right", "r/**"


def spelled(port, folder, names):
    write(folder, names)
    return [f"--{port}={folder}/{name}" for name in names.split()]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("cat.png cat2.png", "cat_mask.png cat2_mask.png", "cat+cat_mask cat2+cat2_mask"),
        ("a.png b.jpg", "a.txt b.txt", "a+a b+b"),
        ("a.png ab.JPG", "a_m.txt ab_m.txt", "a+a_m ab+ab_m"),
        ("i001.png i010.png", "mask_1.png mask_10.png", "i001+mask_1 i010+mask_10"),
        ("imgcat.png imgdog.png", "catmask.png dogmask.png", "imgcat+catmask imgdog+dogmask"),
        ("s1/x.png s2/x.png", "s1/y.png s2/y.png", "s1/x+s1/y s2/x+s2/y"),
        ("a.nii.gz b.nii.gz", "a.json b.json", "a+a b+b"),
        ("cat.png", "cat_mask.png", "cat+cat_mask"),
        ("s1_R1.fq", "s1_R2.fq", "s1_R1+s1_R2"),
        ("image_7.png", "mask_007.png", "image_7+mask_007"),
        ("sub-01_T1w.nii.gz", "sub-01_mask.nii.gz", "sub-01_T1w+sub-01_mask"),
    ],
)
def test_files_are_paired_by_what_differs_among_their_names(left, right, expected):
    assert pairs(*folders(left, right)) == expected.split()


@pytest.mark.parametrize(
    ("left", "right", "alone"),
    [
        ("a b d", "a c d", "b c"),
        ("a.png b.png c.png", "a_m.png c_m.png", "b.png"),
        ("a.png b.png", "a.txt", "b.png"),
        ("f1.png f2.png", "f2.png f3.png", "f1.png f3.png"),
        ("i1.png i2.png", "m11.png m12.png", "i1.png i2.png m11.png m12.png"),
        ("cat.png car.png", "bat.txt bar.txt", "car.png cat.png bar.txt bat.txt"),
        ("a.png a.jpg b.png", "a.txt b.txt", "a.jpg a.png a.txt"),
        ("cat.png", "dog_mask.png", "cat.png dog_mask.png"),
        ("cat.png", "cat2_mask.png", "cat.png cat2_mask.png"),
        ("s1_R1.fq", "s2_R2.fq", "s1_R1.fq s2_R2.fq"),
        ("control_1_R1.fq", "treated_1_R2.fq", "control_1_R1.fq treated_1_R2.fq"),
        ("p1_s1.png", "p1_s2.png", "p1_s1.png p1_s2.png"),
        ("t1.5.x t2.5.x", "u1.05.x u2.05.x", "t1.5.x t2.5.x u1.05.x u2.05.x"),
    ],
)
def test_names_that_have_no_partner_are_listed(left, right, alone):
    said = refusal(*folders(left, right))
    assert all(part in said for part in ("join: ", "`left`", "`right`", ".by_position()"))
    assert said.split('"')[1::2] == alone.split()


def test_a_list_that_is_spelled_out_gives_the_order():
    write(".", "s1_R2.fq s2_R2.fq")
    left = spelled("left", ".", "s2_R1.fq s1_R1.fq")
    assert pairs(*left, "--right", "*_R2.fq") == ["s2_R1+s2_R2", "s1_R1+s1_R2"]


def test_by_position_or_two_lists_spelled_out_need_no_like_names():
    left, right = spelled("left", "l", "a b d"), spelled("right", "r", "a c d")
    assert pairs("--left=l", "--right=r", name="placed_pairs") == ["a+a", "b+c", "d+d"]
    assert pairs(*left, *right) == ["a+a", "b+c", "d+d"]
    assert '"b"' in refusal(*left, "--right=r")
    assert "has 2 parts or elements" in refusal(*left, *right[:2])


def test_an_order_that_someone_chose_is_never_changed_or_taken_against_the_names():
    left, right = spelled("left", "l", "a.png b.png"), spelled("right", "r", "b.txt a.txt")
    assert "in another order" in refusal(*left, *right)
    assert "in another order" in refusal("--left=l", name="made_pairs")
    assert pairs(*left, *right, name="placed_pairs") == ["a+b", "b+a"]
    shifted = spelled("left", "l", "img_1 img_2 img_3"), spelled("right", "r", "m_2 m_3 m_4")
    assert "in another order" in refusal(*shifted[0], *shifted[1])


def test_a_list_with_no_names_needs_the_others_in_one_order():
    words = [*folders("a.png b.png", "a.txt b.txt"), "--counts=[1,2]"]
    assert pairs(*words, name="numbered_pairs") == ["a+a!", "b+b!!"]
    words = [*folders("a2.png", "a2.txt")[:2], *spelled("right", "r", "b.txt a.txt a2.txt")]
    assert "in another order" in refusal(*words, "--counts=[1,2,3]", name="numbered_pairs")


@pytest.mark.parametrize("name", ["later_pairs", "nested_pairs"])
def test_a_later_map_pairs_by_the_names_of_the_files_that_its_elements_came_from(name):
    write("l", "cat.png cat2.png"), write("r", "cat_m.png cat2_m.png")
    assert pairs("--left=l", "--right=r", name=name) == ["cat+cat_m", "cat2+cat2_m"]
    Path("r/cat2_m.png").rename("r/cat3_m.png")
    assert "cat3_m.png" in refusal("--left=l", "--right=r", name=name)


@pytest.mark.parametrize("engine", [Cwl, Snakemake, Kubeflow])
@pytest.mark.parametrize("name", ["later_pairs", "nested_pairs"])
def test_those_names_pass_between_the_jobs_of_an_export(engine, name):
    write("l", "cat.png cat2.png"), write("r", "cat_m.png cat2_m.png")
    asked = DECLARATIONS, name, {"left": Path("l"), "right": Path("r")}, {}
    assert engine().run(*asked) == {"pairs": ["cat+cat_m", "cat2+cat2_m"]}
    Path("r/cat2_m.png").rename("r/cat3_m.png")
    with pytest.raises(Refused, match="cat3_m.png"):
        engine().run(*asked)


def random_ids(generator):
    kind = generator.randrange(4)
    numbers = generator.sample([*range(1, 4), *range(10, 14), 21, 22, 100, 101], 6)
    words = generator.sample(["cat", "cat2", "cat_2", "car", "bat", "bar", "dog", "cats"], 6)
    return [numbers, [f"{n:03}" for n in numbers], [f"s{n}" for n in numbers], words][kind]


def test_seeded_folders_get_the_right_partners_or_are_refused():
    generator = random.Random(1)
    paired = complete = 0
    for turn in range(300):
        ids = random_ids(generator)[: generator.randint(1, 6)]
        has_gaps = generator.random() < 0.5
        words, kept = [], []
        for port in ("left", "right"):
            shutil.rmtree(port, ignore_errors=True)
            Path(port).mkdir()
            start = generator.choice(["", "", "img_", "mask-", "x.", "run "])
            end = generator.choice(["", "", "_mask", "_R1", "_R2", ".seg", " copy"])
            end += generator.choice([".png", ".json", ".nii.gz"])
            own = [one for one in ids if not has_gaps or generator.random() < 0.7] or ids[-1:]
            generator.shuffle(own)
            paths = [Path(port, f"{start}{one}{end}") for one in own]
            for one, path in zip(own, paths, strict=True):
                path.write_text(str(one))
            is_spelled = port == ("left", "right", "", "")[turn % 4]
            words += [f"--{port}={one}" for one in (paths if is_spelled else [port])]
            kept.append(sorted(map(str, own)))
        done = step(DECLARATIONS, "pairs", *words, code=None)
        listing = json.dumps([str(path) for path in Path().glob("[lr]*/*")])
        assert done.returncode in (0, 3), done.stderr
        if done.returncode == 0:
            assert sorted(stored("pairs")) == sorted(f"{x}+{x}" for x in kept[0]), listing
            assert kept[0] == kept[1], listing
        complete += kept[0] == kept[1]
        paired += done.returncode == 0
    assert paired > 0.9 * complete > 100
