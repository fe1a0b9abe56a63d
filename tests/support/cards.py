"""A stand-in for nvidia-smi, since no card can be had where these tests run."""

import os
import sys

V100 = "0, GPU-aaaa, Tesla V100-SXM2-16GB, 535.104.05, 7.0"
H100 = "0, GPU-bbbb, NVIDIA H100 80GB HBM3, 550.54.15, 9.0"


def nvidia_smi(folder, *cards, knows_capability=True, fails_with=None):
    """The variables that put the stand-in first on PATH."""
    program = folder / "stand-in" / "nvidia-smi"
    program.parent.mkdir(exist_ok=True)
    program.write_text(
        f"#!{sys.executable}\n"
        "import sys\n"
        f"if {fails_with!r} or ('compute_cap' in sys.argv[1] and not {knows_capability}):\n"
        f"    sys.exit({fails_with!r} or 'Field compute_cap is not a valid field to query.')\n"
        f"for card in {cards!r}:\n"
        "    print(', '.join(card.split(', ')[: sys.argv[1].count(',') + 1]))\n"
    )
    program.chmod(0o755)
    return {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
