from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import Note, PageImage, Section, Table, write_report

TEXT = r"<script>$\broken{$</script>"


def test_users_text_stays_text_in_a_self_contained_page(tmp_path):
    with saved_figure(tmp_path / "v1.5.png", size=(3, 1)) as figure:
        figure.subplots().set_title(TEXT)
    blocks = [TEXT, Table([TEXT, "p"], [[TEXT, 0.12345]], TEXT), PageImage(tmp_path / "v1.5.png", TEXT)]
    write_report(tmp_path / "report.html", TEXT, [Section(TEXT, blocks)], intro=[Note(TEXT)])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert 'src="data:image/png;base64,' in page
    assert '<td class="number">0.123</td>' in page
    assert (tmp_path / "v1.5.pdf").read_bytes().startswith(b"%PDF")
