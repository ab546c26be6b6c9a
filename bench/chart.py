"""The README's chart: one bar for each peer, as long as the geometric mean of its time over Cairn's."""

from systems import PEERS, SYSTEMS, Row, cairn_for, figure, mean, ratios

WIDTH, LINE, LEFT, LONGEST_BAR = 680, 26, 120, 380
CAIRN_COLOR, PEER_COLOR, TEXT_COLOR = "#1f883d", "#8c959f", "#768390"  # Readable on light and dark pages.

Bar = tuple[str, float, str]  # A system's title, its time relative to Cairn's, and a note.


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{words}</text>'


def draw_panel(title: str, bars: list[Bar], top: int) -> list[str]:
    shapes = [text(0, top + 17, title, 'font-weight="bold"')]
    scale = LONGEST_BAR / max(times for _, times, _ in bars)
    for i, (system, times, note) in enumerate(bars):
        y, color = top + LINE * (i + 1), PEER_COLOR if i else CAIRN_COLOR
        shapes.append(text(LEFT - 8, y + 15, system, 'text-anchor="end"'))
        shapes.append(f'<rect x="{LEFT}" y="{y}" width="{times * scale:.1f}" height="20" rx="2" fill="{color}"/>')
        shapes.append(text(LEFT + times * scale + 8, y + 15, note))
    return shapes


def bars_for(rows: list[Row], key: str) -> list[Bar]:
    bars = [("Cairn", 1.0, "1")]
    for peer in PEERS:
        if found := ratios(rows, peer, cairn_for(rows), key):
            bars.append((SYSTEMS[peer].title, mean(found), f"{figure(mean(found))}x on {len(found)} workloads"))
    return bars


def draw(suites: dict[str, dict[str, Row]]) -> str:
    rows = [row for suite, named in suites.items() if suite != "sweep" for row in named.values()]
    shapes, top = [], 0
    for title, key in (("Run time", "run_ms"), ("Compile time", "compile_ms")):
        bars = bars_for(rows, key)
        shapes += draw_panel(f"{title} relative to Cairn's (geometric mean; shorter is better)", bars, top)
        top += LINE * (len(bars) + 1) + LINE // 2
    size = f'width="{WIDTH}" height="{top}" viewBox="0 0 {WIDTH} {top}"'
    style = f'font-family="sans-serif" font-size="14" fill="{TEXT_COLOR}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *shapes, "</svg>\n"])
