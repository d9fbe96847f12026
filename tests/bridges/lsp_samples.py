"""The same small program in each language that has a preset.

The library starts with a BOM where its server copes with one, and has CRLF line ends. In the main file, emoji and
accents come before the call of `twice`.
"""

from typing import NamedTuple


class Sample(NamedTuple):
    program: str
    library: str
    main: str
    files: dict[str, str]
    interface: str  # the text that starts at the interface's or virtual method's name
    implementation: str
    mistake: tuple[str, str]  # a replacement that adds an error to the main file
    complaint: str


def saved_on_windows(text, bom="\ufeff"):
    return bom + text.replace("\n", "\r\n")


PYTHON = Sample(
    "basedpyright-langserver",
    "lib.py",
    "main.py",
    {
        "lib.py": saved_on_windows(
            'def twice(n: int) -> int:\n    """Two times."""\n    return n * 2\n\n\n'
            "class Shape:\n    def area(self) -> int: ...\n\n\nclass Square(Shape):\n    pass\n"
        ),
        "main.py": "from lib import twice\n\n\ndef run():\n"
        '    return ("😀😀😀😀😀😀😀 é", twice(1))\n\n\nold: int = "x"\n',
    },
    "Shape:",
    "Square(Shape)",
    ("twice(1)", "twice(absent)"),
    "absent",
)
TYPESCRIPT = Sample(
    "typescript-language-server",
    "lib.ts",
    "main.ts",
    {
        "tsconfig.json": "{}",
        "lib.ts": saved_on_windows(
            "export function twice(n: number): number {\n  return n * 2;\n}\n"
            "export interface Shape { area(): number }\n"
            "export class Square implements Shape { area() { return 1; } }\n"
        ),
        "main.ts": 'import { twice } from "./lib";\nexport function run() {\n'
        '  return ["😀😀😀😀😀😀😀 é", twice(1)];\n}\nexport const old: number = "x";\n',
    },
    "Shape { area(): n",
    "Square implements",
    ("twice(1)", "twice(absent)"),
    "absent",
)
GO = Sample(
    "gopls",
    "lib.go",
    "main.go",
    {
        "go.mod": "module sample\n\ngo 1.20\n",
        "lib.go": saved_on_windows(
            "package sample; func twice(n int) int { return n * 2 }\n"
            "type Shape interface{ Area() int }\ntype Square struct{}\nfunc (Square) Area() int { return 1 }\n"
        ),
        "main.go": "package sample\nfunc run() (string, int) {\n"
        '\treturn "😀😀😀😀😀😀😀 é", twice(1)\n}\nvar old int = "x"\n',
    },
    "Shape interface",
    "Square struct",
    ("twice(1)", "twice(absent)"),
    "absent",
)
RUST = Sample(
    "rust-analyzer",
    "src/util.rs",
    "src/lib.rs",
    {
        "Cargo.toml": '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/util.rs": saved_on_windows(
            "pub fn twice(n: i32) -> i32 { n * 2 }\npub trait Shape {}\npub struct Square;\nimpl Shape for Square {}\n",
            bom="",
        ),
        "src/lib.rs": "mod util;\npub fn run() -> (&'static str, i32) {\n"
        '    ("😀😀😀😀😀😀😀 é", util::twice(1))\n}\npub fn old() -> i32 { true }\n',
    },
    "Shape {}",
    "Square {}",
    ("twice(1)", "twice(1, 2)"),
    "argument",
)
C = Sample(
    "clangd",
    "lib.hpp",
    "main.cpp",
    {
        "lib.hpp": saved_on_windows(
            "inline int twice(int n) { return n * 2; }\nstruct Shape { virtual int area(); };\n"
            "struct Square : Shape { int area() override; };\n",
            bom="",
        ),
        "main.cpp": '#include "lib.hpp"\nint run() {\n'
        '  return sizeof("😀😀😀😀😀😀😀 é") + twice(1);\n}\nint old = "x";\n',
    },
    "area(); }",
    "area() override",
    ("twice(1)", "twice(absent)"),
    "absent",
)
SAMPLES = [PYTHON, TYPESCRIPT, GO, RUST, C]
