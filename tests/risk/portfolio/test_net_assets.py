from datetime import date

import pytest

from kg.errors import InputError
from kg.schema import ALWAYS
from risk.portfolio.net_assets import record_net_assets
from risk.portfolio.settings import SHIPPED, read_settings, workspace_file

DAY = date(2025, 3, 31)


def settings(home, text, encoding="utf-8"):
    workspace_file(home).parent.mkdir()
    workspace_file(home).write_bytes(text.encode(encoding))


def test_the_shipped_file_keeps_every_line(tmp_path):
    odd = 'A "b" = c.d 一号'
    record_net_assets(tmp_path, odd, DAY, 1e9)
    record_net_assets(tmp_path, "Other", DAY, 3e9)
    record_net_assets(tmp_path, odd, DAY, 2e9)
    assert read_settings(tmp_path).net_assets == {odd: {DAY: 2e9}, "Other": {DAY: 3e9}}
    lines = workspace_file(tmp_path).read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if str(DAY) not in line or "#" in line] == SHIPPED.read_text(
        encoding="utf-8"
    ).splitlines()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_an_amount_for_all_days_stays_for_the_earlier_ones(tmp_path, encoding):
    settings(tmp_path, '[net_assets]\r\n"稳健一号" = "50亿"\r\n[loss_rates]\r\nsenior = 0.7', encoding)
    record_net_assets(tmp_path, "稳健一号", DAY, 6e9)
    found = read_settings(tmp_path)
    assert (found.net_assets, found.loss_rates.senior) == ({"稳健一号": {ALWAYS: 5e9, DAY: 6e9}}, 0.7)


@pytest.mark.parametrize("text", ["net_assets = { A = 1e9 }", "[net_assets.A]\n2024-12-31 = 1e9"])
def test_a_layout_that_it_cannot_edit_is_left_alone(tmp_path, text):
    settings(tmp_path, text)
    with pytest.raises(InputError, match="Edit the fund's net assets in that file"):
        record_net_assets(tmp_path, "A", DAY, 2e9)
    assert workspace_file(tmp_path).read_text() == text
