"""Draw the demo exam's images: python data/draw_images.py. They are schematic, from no patient."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

FOLDER = Path(__file__).parent / "demo" / "images"
WIDTH, HEIGHT, SCALE = 720, 480, 2  # drawn at twice the size, which smooths the lines
INK, GRID, BLUE, ORANGE = "#22303c", "#d9dee3", "#1f6f8b", "#c8601a"

Point = tuple[float, float]


class Canvas:
    def __init__(self, title: str) -> None:
        self.image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.text((WIDTH / 2, 26), title, 22)

    def text(
        self, at: Point, text: str, size: int = 16, anchor: str = "mm", fill: str = INK
    ) -> None:
        font = ImageFont.load_default(size * SCALE)
        self.pen.text((at[0] * SCALE, at[1] * SCALE), text, fill, font, anchor)

    def line(self, points: Sequence[Point], fill: str = INK, width: int = 2) -> None:
        self.pen.line([(x * SCALE, y * SCALE) for x, y in points], fill, width * SCALE, "curve")

    def oval(self, at: Point, rx: float, ry: float, fill: str) -> None:
        x, y = at
        self.pen.ellipse([v * SCALE for v in (x - rx, y - ry, x + rx, y + ry)], fill)

    def shape(self, points: Sequence[Point], fill: str) -> None:
        self.pen.polygon([(x * SCALE, y * SCALE) for x, y in points], fill, INK, 2 * SCALE)

    def box(self, left: float, top: float, right: float, bottom: float, fill: str) -> None:
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], fill)

    def label(self, text: str, at: Point, target: Point) -> None:
        self.line([at, target], width=1)
        on_left = at[0] < target[0]
        self.text((at[0] + (-6 if on_left else 6), at[1]), text, anchor="rm" if on_left else "lm")

    def save(self, name: str) -> None:
        small = self.image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
        small.quantize(64).save(FOLDER / f"{name}.png", optimize=True)


def bump(t: float, centre: float, width: float) -> float:
    return math.exp(-(((t - centre) / width) ** 2))


def manometry(
    title: str, channels: dict[str, Callable[[float], float]], event: str = "swallow"
) -> Canvas:
    canvas, step = Canvas(title), 360 / len(channels)
    for index, (name, pressure) in enumerate(channels.items(), start=1):
        base = 66 + index * step
        for level in (0, 50):
            y = base - level * step / 115
            canvas.line([(190, y), (690, y)], GRID, 1)
            canvas.text((184, y), str(level), 12, "rm")
        canvas.text((14, base - step / 4), name, anchor="lm")
        canvas.line([(190 + i, base - pressure(i / 25) * step / 115) for i in range(501)], BLUE)
    canvas.line([(290, 72), (290, 430)], ORANGE, 1)
    canvas.text((290, 60), event, fill=ORANGE)
    for second in range(0, 21, 5):
        canvas.text((190 + 25 * second, 442), str(second), 14)
    canvas.text((440, 464), "Time (seconds); pressure in mm Hg")
    return canvas


def chart(
    title: str, unit: str, xs: Sequence[float], top: int, series: dict[str, Sequence[float]]
) -> Canvas:
    canvas = Canvas(title)

    def at(x: float, y: float) -> Point:
        return 80 + 600 * (x - xs[0]) / (xs[-1] - xs[0]), 420 - 330 * y / top

    for level in range(0, top + 1, top // 4):
        canvas.line([at(xs[0], level), at(xs[-1], level)], GRID, 1)
        canvas.text((70, at(0, level)[1]), str(level), 14, "rm")
    for x in xs[:: max(1, len(xs) // 6)]:
        canvas.text((at(x, 0)[0], 436), f"{x:g}", 14)
    canvas.text((380, 462), unit)
    for index, (name, ys) in enumerate(series.items()):
        colour = (BLUE, ORANGE)[index]
        canvas.line([at(x, y) for x, y in zip(xs, ys, strict=True)], colour, 3)
        canvas.line([(80 + 300 * index, 64), (110 + 300 * index, 64)], colour, 3)
        canvas.text((118 + 300 * index, 64), name, anchor="lm")
    return canvas


def panel(title: str, results: dict[str, str]) -> Canvas:
    canvas = Canvas(title)
    for index, (test, result) in enumerate(results.items()):
        y = 100 + index * 340 / len(results)
        canvas.text((90, y), test, 22, "lm")
        canvas.text((630, y), result, 22, "rm")
        canvas.line([(90, y + 26), (630, y + 26)], GRID, 1)
    return canvas


def liver_tests() -> Canvas:
    canvas = Canvas("Liver tests, as multiples of the upper limit of normal")
    for index, (name, times) in enumerate({"ALT": 1.3, "AST": 1.2, "ALP": 4.6, "GGT": 5.8}.items()):
        left = 120 + 140 * index
        canvas.box(left, 420 - 55 * times, left + 80, 420, BLUE)
        canvas.text((left + 40, 404 - 55 * times), f"{times} x")
        canvas.text((left + 40, 442), name, 18)
    canvas.line([(70, 365), (680, 365)], ORANGE)
    canvas.text((64, 365), "limit", anchor="rm", fill=ORANGE)
    return canvas


def ultrasound() -> Canvas:
    canvas = Canvas("Gallbladder ultrasound (schematic)")
    canvas.shape([(330, 60), (390, 60), (590, 450), (130, 450)], "#777777")
    canvas.oval((360, 220), 78, 58, "#aaaaaa")
    canvas.oval((360, 220), 74, 54, "#111111")
    canvas.shape([(342, 262), (378, 262), (388, 450), (332, 450)], "#1c1c1c")
    canvas.oval((360, 258), 20, 13, "white")
    canvas.label("wall 2 mm", (560, 170), (436, 206))
    return canvas


def pouch() -> Canvas:
    canvas = Canvas("Barium swallow, lateral view (schematic)")
    for top in range(70, 420, 62):
        canvas.box(470, top, 540, top + 48, "#eeeeee")
    canvas.line([(350, 200), (412, 240), (418, 280)], "#555555", 26)
    canvas.oval((418, 290), 38, 46, "#555555")
    canvas.shape(
        [(290, 60), (390, 60), (360, 215), (345, 250), (350, 450), (312, 450), (322, 250)],
        "#555555",
    )
    canvas.label("pharynx", (190, 110), (300, 110))
    canvas.label("cricopharyngeus", (190, 250), (322, 250))
    canvas.label("esophagus", (190, 390), (314, 390))
    canvas.label("spine", (590, 160), (540, 160))
    return canvas


def bile_ducts() -> Canvas:
    canvas = Canvas("Cholangiogram (schematic)")
    ducts = [((360, 440), (360, 250)), ((360, 250), (210, 150)), ((360, 250), (520, 140))]
    ducts += [((210, 150), (110, 160)), ((210, 150), (190, 70)), ((520, 140), (620, 150))]
    for (x1, y1), (x2, y2) in ducts:
        for i in range(201):
            radius = 2 + (y1 / 40) * abs(math.sin(i / 200 * math.pi * 3.5)) ** 2
            canvas.oval((x1 + (x2 - x1) * i / 200, y1 + (y2 - y1) * i / 200), radius, radius, INK)
    canvas.label("common bile duct", (450, 380), (372, 380))
    return canvas


def pedigree() -> Canvas:
    canvas = Canvas("Family history (age at diagnosis)")
    canvas.line([(270, 100), (450, 100)])
    canvas.line([(360, 100), (360, 180)])
    canvas.line([(200, 230), (200, 180), (520, 180), (520, 230)])
    canvas.line([(200, 230), (340, 230)])
    canvas.line([(270, 230), (270, 370)])
    people = [(270, 100, "M", "colon, 52"), (450, 100, "F", ""), (200, 230, "F", "endometrium, 46")]
    people += [
        (340, 230, "M", ""),
        (520, 230, "M", "colon, 44"),
        (270, 370, "M", "patient: colon, 38"),
    ]
    for x, y, sex, cancer in people:
        fill = INK if cancer else "white"
        if sex == "M":
            canvas.box(x - 22, y - 22, x + 22, y + 22, fill)
        else:
            canvas.oval((x, y), 24, 24, INK)
            canvas.oval((x, y), 22, 22, fill)
        canvas.text((x, y + 40), cancer)
    return canvas


def drawings() -> dict[str, Canvas]:
    hours = [i / 12 for i in range(289)]
    dips = (1, 2.2, 5.5, 6.4, 7.1, 11, 12.1, 15, 16.5, 18, 19.4, 21)
    return {
        "2024-02": manometry(
            "Esophageal manometry",
            {
                "Upper esophagus": lambda t: 8 + 35 * bump(t, 7, 2),
                "Mid esophagus": lambda t: 8 + 35 * bump(t, 7, 2),
                "Lower esophagus": lambda t: 8 + 35 * bump(t, 7, 2),
                "Lower sphincter": lambda t: 48 + 2 * math.sin(t * 2) - 4 * bump(t, 7, 3),
            },
        ),
        "2024-06": panel(
            "Hepatitis B serology",
            {
                "HBsAg": "negative",
                "Anti-HBs": "positive",
                "Total anti-HBc": "negative",
                "IgM anti-HBc": "negative",
            },
        ),
        "2024-09": chart(
            "Breath test after 25 g of lactose",
            "Minutes",
            range(0, 181, 30),
            80,
            {"Hydrogen (ppm)": [4, 5, 9, 31, 58, 70, 64], "Methane (ppm)": [2, 2, 2, 3, 2, 3, 2]},
        ),
        "2024-12": ultrasound(),
        "2024-15": pedigree(),
        "2024-18": panel(
            "Paracentesis",
            {
                "Serum albumin": "2.8 g/dL",
                "Fluid albumin": "0.9 g/dL",
                "Fluid protein": "1.2 g/dL",
                "Fluid neutrophils": "640 per mm3",
            },
        ),
        "2025-02": pouch(),
        "2025-05": chart(
            "Esophageal pH over 24 hours, off treatment",
            "Hours from the start",
            hours,
            8,
            {
                "pH (below 4 for 14% of the time)": [
                    6.5 - 4.6 * max(bump(h, d, 0.18) for d in dips) for h in hours
                ]
            },
        ),
        "2025-08": liver_tests(),
        "2025-11": bile_ducts(),
        "2025-14": chart(
            "Gastric emptying of a solid meal",
            "Hours",
            [0, 1, 2, 3, 4],
            100,
            {
                "Patient (% retained)": [100, 94, 78, 58, 42],
                "Upper limit of normal": [100, 90, 60, 30, 10],
            },
        ),
        "2025-17": manometry(
            "Anorectal manometry",
            {
                "Rectum": lambda t: 12 + 55 * bump(t, 9, 3.2) ** 0.6,
                "Anal canal": lambda t: 55 + 48 * bump(t, 9, 3.2) ** 0.6,
            },
            "asked to push",
        ),
    }


if __name__ == "__main__":
    for name, drawing in drawings().items():
        drawing.save(name)
