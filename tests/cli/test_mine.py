from datetime import date, datetime
from itertools import pairwise

import fastexcel
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from spendtide.cli.main import app
from spendtide.schemas.errors import SpendtideError
from spendtide.warehouse.reading.plain_table import read_table


@pytest.fixture
def mine(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def mine(*arguments):
        app(["mine", *map(str, arguments)], result_action="return_value")
        return capsys.readouterr().out

    return mine


@pytest.fixture
def blobs(tmp_path):
    planted = np.repeat([0, 1, 2], 40)
    points = np.array([[0, 0], [9, 0], [4, 9]])[planted] + np.random.default_rng(0).normal(size=(120, 2))
    table = pl.DataFrame(
        {"name": [f"{{=row{row}}}" for row in range(120)], "x": points[:, 0], "y": points[:, 1]}
    )
    table.with_columns(planted=planted).write_csv(tmp_path / "blobs.csv", separator=";", decimal_comma=True)
    return "blobs.csv"


def test_cluster_finds_planted_groups_and_writes_labels_memberships_and_criteria(mine, blobs):
    assert "only identifies rows: name." in mine("cluster", blobs, "--ignore", "planted")
    rows = pl.read_csv("blobs-clusters.csv")
    assert adjusted_rand_score(rows["planted"], rows["cluster"]) == 1
    assert rows.select(pl.sum_horizontal("^membership_.*$")).to_numpy() == pytest.approx(1, abs=1e-5)
    assert set(pl.read_csv("blobs-clusters-criteria.csv").filter("chosen")["clusters"]) == {3}


def test_a_workbook_holds_users_text_as_text(mine, blobs):
    mine("cluster", blobs, "--columns", "x", "y", "--method", "knn", "--clusters", 3, "--to", "out.xlsx")
    assert fastexcel.read_excel("out.xlsx").load_sheet(0).to_polars()["name"][0] == "{=row0}"


def test_cluster_takes_a_query(mine, small_market):
    query = "SELECT buyer_id, orders, spend, first_order_date FROM latest.buyer_monthly WHERE source = 'all'"
    mine("cluster", query, "--clusters", 2, "--project", small_market.folder, "--to", "out.parquet")
    assert set(pl.read_parquet("out.parquet")["cluster"]) == {1, 2}


def test_rules_name_their_ranges_and_measures(mine, tmp_path):
    rows = [f"{age},{'senior' if age >= 60 else 'other'}" for age in range(20, 70)]
    (tmp_path / "t.csv").write_text("\n".join(["age,fare", *rows]))
    assert "fare" in mine("rules", "t.csv", "--min-confidence", 1)
    [rule] = (
        pl.read_csv("t-rules.csv")
        .filter(pl.col("lift") > 2, pl.col("rule").str.starts_with("age"))
        .to_dicts()
    )
    assert "60" in rule["rule"] and (rule["support"], rule["confidence"], rule["lift"]) == (0.2, 1, 5)


def test_a_querys_codes_are_not_cut_into_ranges(mine, small_market):
    query = "SELECT range % 12 AS code, if(code = 7, 'late', 'on time') AS delivery FROM range(120)"
    mine("rules", query, "--categorical", "code", "--min-support", 0.05, "--project", small_market.folder)
    assert any(rule.startswith("code = 7") for rule in pl.read_csv("query-rules.csv")["rule"])
    with pytest.raises(SpendtideError, match="no column 'cod'"):
        mine("rules", query, "--categorical", "cod", "--project", small_market.folder)


def test_classify_scores_every_model_overall_and_within_clusters(mine, blobs):
    mine("classify", blobs, "--folds", 3, "--models", "logistic", "cart", "forest", "neural", "cba", "lc")
    scores = pl.read_csv("blobs-classes-scores.csv")
    assert scores.filter(rows="all")["roc_auc"].min() > 0.9
    assert scores.filter(model="cart")["size"].to_list() == [120, 40, 40, 40]
    assert set(pl.read_csv("blobs-classes.csv").filter(planted=0)["indicator_1"]) <= {"x", "y"}


def test_a_query_to_mine_cannot_touch_other_files(mine, blobs, small_market):
    with pytest.raises(SpendtideError, match="disabled"):
        mine("rules", f"FROM '{blobs}'", "--project", small_market.folder)


def test_reducts_of_a_table_with_a_redundant_column(mine, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c,d\n0,0,x,no\n0,1,y,yes\n1,0,x,yes\n1,1,y,no\n")
    mine("reducts", "t.csv", "--decision", "d")
    assert pl.read_csv("t-reducts.csv")["columns"].to_list() == ["a; b", "a; c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--clusters", 500], "fewer clusters"),
        (["--ignore", "z"], "no column 'z'"),
        (["--cyclic", "x"], "hour=24"),
        (["--to", "blobs.csv"], "names the input"),
        (["--to", "out.txt"], "must end in"),
    ],
)
def test_what_cannot_be_mined_is_explained(mine, blobs, arguments, message):
    with pytest.raises(SpendtideError, match=message):
        mine("cluster", blobs, *arguments)


def test_a_plain_table_keeps_codes_as_text_and_small_numbers_whole(tmp_path):
    (tmp_path / "t.csv").write_text("Report\n\ncode,size,n\n007,0.00000012,NA\n8,2.5,3\n")
    assert read_table(tmp_path / "t.csv").rows() == [("007", 1.2e-7, None), ("8", 2.5, 3)]


def test_a_slip_among_numbers_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1,2\n" * 20 + "l,2\n")
    with pytest.raises(SpendtideError, match="'x' holds numbers, and 'l'"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        (",plan,churn\n0,gold,no\n1,basic,yes", ["row_id", "plan", "churn"], 2),
        (
            f"who,{','.join(map(str, range(2015, 2025)))}\nAcme{',7' * 10}",
            ["who", *map(str, range(2015, 2025))],
            1,
        ),
        ("5.1,3.5,setosa\n4.9,3.0,setosa", ["column 1", "column 2", "column 3"], 2),
        (",spend\nAcme,10\nBolt,20", ["row_id", "spend"], 2),
        ("1,2,3,4\n9,3,4,9", ["1", "2", "3", "4"], 1),
        ("1,2,3\n3,4,9", ["column 1", "column 2", "column 3"], 2),
        (",Spend by supplier\nname,amount\nAcme,5", ["name", "amount"], 1),
        (",name,amount,k\n,Acme,5,1", ["name", "amount", "k"], 1),
    ],
)
def test_the_header_is_told_from_the_data(tmp_path, text, columns, rows):
    (tmp_path / "t.csv").write_text(text)
    table = read_table(tmp_path / "t.csv")
    assert table.height == rows and table.columns == columns


def test_dates_and_parquets_types_are_kept(tmp_path):
    typed = pl.DataFrame(
        {"day": [date(2024, 1, 5), None], "at": [datetime(2024, 1, 5, 9, 30)] * 2, "n": [1, 2]}
    )
    typed.write_csv(tmp_path / "t.csv")
    typed.write_excel(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.csv").equals(typed) and read_table(tmp_path / "t.xlsx").equals(typed)
    typed = typed.with_columns(pl.Series("1", [["a"], []]), code=pl.Series(["4.1", "4.10"]), late=True)
    typed.cast({"n": pl.String}).write_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").equals(typed)


def test_items_that_look_like_one_number_stay_two(mine, tmp_path):
    rows = [f"{n},{item}" for n in range(20) for item in (("4.1", "7"), ("4.10", "8"))[n % 2]]
    (tmp_path / "t.csv").write_text("\n".join(["order,item", *rows]))
    mine("rules", "t.csv", "--basket", "order", "--item", "item")
    assert set(pl.read_csv("t-rules.csv")["rule"]) == {"4.1 → 7", "7 → 4.1", "4.10 → 8", "8 → 4.10"}


def test_a_querys_nan_is_a_gap_and_its_interval_is_explained(mine, small_market):
    project = ("--project", small_market.folder)
    query = "SELECT range AS x, if(range < 10, 0 / 0, range % 2) AS y FROM range(40)"
    assert "Left out 10 rows" in mine("classify", query, "--models", "cart", "--clusters", 1, *project)
    with pytest.raises(SpendtideError, match="interval"):
        mine("rules", "SELECT INTERVAL 1 DAY AS wait", *project)


def test_results_can_be_clustered_again_and_again(mine, blobs):
    for source, target in pairwise([blobs, "1.csv", "2.csv", "3.csv"]):
        mine("cluster", source, "--columns", "x", "y", "--clusters", 3, "--to", target)
    assert {"cluster", "input_cluster", "input_input_cluster"} <= set(pl.read_csv("3.csv").columns)


def test_a_decimal_comma_reads_parquets_text_as_it_reads_a_csv(tmp_path):
    texts = pl.DataFrame({"comma": ["1,5", "1.200,25"], "point": ["1.5", "2.25"], "open": ["1.200", "3.400"]})
    texts.write_parquet(tmp_path / "t.parquet")
    texts.write_csv(tmp_path / "t.csv", separator=";")
    for name in ("t.csv", "t.parquet"):
        assert read_table(tmp_path / name, decimal=",").rows() == [(1.5, 1.5, 1200), (1200.25, 2.25, 3400)]
