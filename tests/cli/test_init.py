from support.commands import spendtide


def test_init_shows_parsed_values_the_total_and_what_can_be_answered(tmp_path):
    text = "Dato;Leverandør;Beløb (DKK)\n15.01.2024;Acme;1.299,50\n16.01.2024;Bolt;0,75\n"
    (tmp_path / "køb.csv").write_text(text, encoding="utf-8")
    result = spendtide("init", "shop", "køb.csv", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for expected in ("2024-01-15", "1299.5", "total 1,300.25 DKK", "and why? Yes.", "No: needs a buyer"):
        assert expected in result.stdout
    assert (tmp_path / "shop/inbox/køb.csv").read_text(encoding="utf-8") == text


def test_an_ambiguous_file_still_gets_a_project_and_the_setting_is_named(tmp_path):
    (tmp_path / "cards.csv").write_text("Date,Amount\n01/02/2024,10\n")
    result = spendtide("init", "shop", "cards.csv", "--currency", "eur", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "day_first" in result.stdout
    assert (tmp_path / "shop/spendtide.toml").exists()


def test_init_shows_spend_by_status(tmp_path):
    rows = "2024-01-15,10,Paid\n2024-01-16,70,Void\n2024-01-17,5,Parked\n"
    (tmp_path / "paid.csv").write_text(f"Date,Amount,Status\n{rows}")
    shown = " ".join(spendtide("init", "shop", "paid.csv", "--currency", "EUR", cwd=tmp_path).stdout.split())
    for expected in (
        "Void not spend: void 1 70.00 EUR",
        "Parked a question at ingest 1 5.00",
        "total 15.00 EUR",
    ):
        assert expected in shown


def test_a_file_that_cannot_be_mapped_still_gets_settings_that_list_its_columns(tmp_path):
    (tmp_path / "zakupy.csv").write_text("Dzień,Dostawca,Kwota\n2024-01-15,Acme,10\n", encoding="utf-8")
    result = spendtide("init", "shop", "zakupy.csv", "--currency", "PLN", cwd=tmp_path)
    assert result.returncode == 1
    assert "Which column holds the amount?" in result.stderr
    assert '#   "Kwota": 10' in (tmp_path / "shop/spendtide.toml").read_text(encoding="utf-8")


def test_init_asks_about_a_last_row_that_may_be_the_sum_of_the_others(tmp_path):
    (tmp_path / "paid.csv").write_text(
        "Date,Payee,Amount\n" + "2024-01-15,Oak,7\n" * 4 + "2024-01-31,Ash,28\n"
    )
    shown = " ".join(spendtide("init", "shop", "paid.csv", "--currency", "EUR", cwd=tmp_path).stdout.split())
    assert "The last row of paid.csv equals all the others together" in shown
