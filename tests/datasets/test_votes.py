import pytest

from draftjury.datasets.votes import WINNERS, read_votes
from draftjury.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "votes.csv").write_text(text, encoding="utf-8")
        return read_votes(tmp_path / "votes.csv")

    return read


def verdicts(table):
    names = table.writer.values
    return [
        (names[a], names[b], WINNERS[won])
        for a, b, won in zip(*table.writer.codes, table.winner, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "task,a,b,winner,judge\nt,x,y,a,j\nt,y,z,b,j\nt,z,x,tie,\n",
        "model_a,model_b,winner\nx,y,model_a\ny,z,model_b\nz,x,tie (bothbad)\n",
        "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n1,x,y,1,0,0\n2,y,z,0,1,0\n3,z,x,0,0,1\n",
        "model_a,model_b,winner_a,winner_b,winner_tie\nx,y,TRUE,,\ny,z,0.0,1.0,0E+00\nz,x,no,no,yes\n",
        "model_a,model_b,winner,winner_model_a,winner_model_b\nx,y,a,1,0\ny,z,b,0,1\nz,x,tie,0,0\n",
        "\ufeffOur votes\n\nModel A;Model B;Winner\n x ;y;Model A\n;;\ny;z; B\nz;x;Draw\n",
        "left,right,winner\nx,y,left\ny,z,right\nz,x,tie\n",
        "a,b,winner\nx,y,x\ny,z,Z\nz,x,tie\n",
    ],
)
def test_layouts_give_the_same_votes(read, text):
    assert verdicts(read(text)) == [("x", "y", "a"), ("y", "z", "b"), ("z", "x", "tie")]


@pytest.mark.parametrize(
    ("rows", "winners"),
    [("B,A,a\nA,C,b", ["a", "b"]), ("B,A,A\nA,C,C", ["b", "b"]), ("B,A,A\nB,C,A", ["a", "a"])],
)
def test_writers_named_like_the_columns(read, rows, winners):
    assert [each[2] for each in verdicts(read(f"a,b,winner\n{rows}\n"))] == winners


def test_optional_columns(read):
    table = read(
        "a,b,winner,draft_a,draft_b,a_words,length_b,passed_a,passed_b,voter,person,reasons,count\n"
        'x,y,a,1.0,1,"1,200",80.0,PASS,,ann,yes,hook; proof,3\n'
    )
    assert table.draft.values == ("", "1")
    assert (table.words.tolist(), table.passed.tolist()) == ([[1200], [80]], [[1], [-1]])
    assert (table.judge.values, table.person[0], table.reasons.values[1]) == (("", "ann"), 1, "hook\nproof")
    assert table.notes == ("Columns not read: count.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,winner\nx,y,a\nx,y,\n", "line 3: the winner is blank"),
        ("a,b,winner\nx,y,a\nx,y,1\n", "line 3: the winner is '1'"),
        ("a,b,winner\nx,y,x\nx,z,y\n", "line 3: the winner is 'y'"),
        ("a,b,winner\nA,B,A\nB,A,A\n", "line 3: the winner 'A' could be a column or the writer"),
        ("a,b,winner\nx,y,a\n,y,a\n", "line 3: a writer is missing"),
        ("a,b,winner\nx,y,a\ny,X,a\n", "differ only in letter case"),
        ("task,a,b,winner\nsky,x,y,a\nSky,y,x,a\n", 'the tasks "Sky" and "sky"'),
        ("judge,a,b,winner\nann,x,y,a\nann.,y,x,a\n", 'the judges "ann" and "ann."'),
        ("a,b,winner_a,winner_b\nx,y,1,1\n", "line 2: exactly one"),
        ("a,b,winner,passed_a\nx,y,a,1\nx,y,a,maybe\n", 'line 3, column "passed_a"'),
        ("a,b,winner,words_a\nx,y,a,many\n", "not a count"),
        ("a,b,score\nx,y,1\n", "'winner'"),
        ("a,b,winner\n" + "".join(f"p{n},q{n},a\n" for n in range(1001)), "limit of 2,000"),
    ],
    ids=lambda text: text[:30],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("noise", [",,,", " , , ,\t", "# part two,,,", "```,,,", "task,a,b,winner"])
def test_noise_as_wide_as_the_header_is_passed_over_in_a_long_table(tmp_path, noise):
    path, votes = tmp_path / "votes.csv", ",x,y,a\n" * 300
    path.write_text(f"task,a,b,winner\n{votes}{noise}\n{votes}", encoding="utf-8")
    assert len(read_votes(path).winner) == 600
    path.write_text(f"task,a,b,winner\n{votes}{noise}\n{votes},x,,a\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 603"):
        read_votes(path)
