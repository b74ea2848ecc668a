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
