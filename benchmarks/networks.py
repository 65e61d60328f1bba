"""The papers' networks beside their stated sizes: python benchmarks/networks.py"""

from aqua_sensing.training.networks.sizes import STATED, measure

print("| Network | Parameters, M | Paper | GFLOPs | Paper |\n|---|---|---|---|---|")
for name, stated in STATED.items():
    millions, gflops = measure(name)
    paper = [value or "" for value in stated]
    print(f"| `{name}` | {millions:.2f} | {paper[0]} | {gflops:.1f} | {paper[1]} |")
