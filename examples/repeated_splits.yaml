# The paper's study on 50 splits. Afterwards, `python examples/beside_the_paper.py` places each of
# the paper's figures within or outside their range.
splits: 50
