"""Draws CPU per call as multiples of opsgate's, as an SVG bar chart."""

ROW, LEFT, WIDTH, LONGEST = 18, 170, 460, 12


def draw(results):
    """`results` maps a workload to each server's CPU per call in microseconds."""
    parts, y = [text(10, 22, "CPU per call; each bar is relative to opsgate's, and shorter is better", bold=True)], 34
    for workload, servers in results.items():
        y += ROW
        parts.append(text(10, y, workload, bold=True))
        for name, cpu in servers.items():
            y += ROW
            ratio = cpu / servers["opsgate"]
            length, colour = min(ratio, LONGEST) / LONGEST * WIDTH, "#0969da" if name == "opsgate" else "#8c959f"
            label = f"{cpu:,.0f} µs, {ratio:.1f}×" + (" (bar cut)" if ratio > LONGEST else "")
            bar = f'<rect x="{LEFT}" y="{y - 11}" width="{length:.0f}" height="13" fill="{colour}"/>'
            parts += [text(24, y, name), bar, text(LEFT + length + 6, y, label)]
        y += 8
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="830" height="{y + 8}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"])


def text(x, y, words, bold=False):
    return f'<text x="{x:.0f}" y="{y}" font-weight="{"bold" if bold else "normal"}">{words}</text>'
