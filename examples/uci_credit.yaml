# UCI's own South German Credit file (DOI 10.24432/C5X89F). Put SouthGermanCredit.asc beside this.
datasets:
  sgc:
    path: SouthGermanCredit.asc
    label: {column: kredit, positive: 1, favorable: true}
    sensitive:
      alter: {protected: {max: 25}}
    # These hold codes, which would otherwise be taken for quantities.
    categorical: [laufkont, moral, verw, sparkont, beszeit, rate, famges, buerge, wohnzeit, verm,
                  weitkred, wohn, bishkred, beruf, pers, telef, gastarb]
    test_size: 400
