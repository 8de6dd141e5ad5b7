"""The sources that a methods paragraph can cite, by their short form."""

CITATIONS = {
    "Beleites et al. 2010": "Beleites C, Geiger K, Schackert G, Salzer R, Sergo V. Calculating "
    "sensitivity and specificity of soft classification models. Afrodata, Rabat, 2010.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y. J R Stat Soc B 1995;57:289-300.",
    "Boyd et al. 2013": "Boyd K, Eng KH, Page CD. Lect Notes Comput Sci 2013;8190:451-466.",
    "Brier 1950": "Brier GW. Mon Weather Rev 1950;78:1-3.",
    "Simel et al. 1991": "Simel DL, Samsa GP, Matchar DB. J Clin Epidemiol 1991;44:763-770.",
    "Brown et al. 2001": "Brown LD, Cai TT, DasGupta A. Stat Sci 2001;16:101-133.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837-845.",
    "Efron and Tibshirani 1993": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. 1993.",
    "Habas et al. 2007": "Habas PA, Zurada JM, Elmaghraby AS, Tourassi GD. Med Phys 2007;34, "
    "doi:10.1118/1.2432409.",
    "Hillis 2007": "Hillis SL. Stat Med 2007;26:596-619.",
    "Hillis et al. 2011": "Hillis SL, Obuchowski NA, Berbaum KS. Acad Radiol 2011;18:129-142.",
    "Holm 1979": "Holm S. Scand J Stat 1979;6:65-70.",
    "McClish 1989": "McClish DK. Med Decis Making 1989;9:190-195.",
    "Metz and Pan 1999": "Metz CE, Pan X. J Math Psychol 1999;43:1-33.",
    "Metz, Herman and Roe 1998": "Metz CE, Herman BA, Roe CA. Med Decis Making 1998;18:110-121.",
    "Metz, Herman and Shen 1998": "Metz CE, Herman BA, Shen JH. Stat Med 1998;17:1033-1053.",
    "Newcombe 1998": "Newcombe RG. Stat Med 1998;17:873-890.",
    "Newcombe 2006": "Newcombe RG. Stat Med 2006;25:559-573.",
    "Obuchowski 1997": "Obuchowski NA. Biometrics 1997;53:567-578.",
    "Obuchowski and Rockette 1995": "Obuchowski NA, Rockette HE. Commun Stat Simul Comput "
    "1995;24:285-308.",
    "Obuchowski et al. 2004": "Obuchowski NA, Lieber ML, Wians FH. Clin Chem 2004;50:1118-1125.",
    "Tango 1998": "Tango T. Stat Med 1998;17:891-908.",
    "Wilson 1927": "Wilson EB. J Am Stat Assoc 1927;22:209-212.",
}
