"""The sources that a methods paragraph can cite, by their short form."""

import re

from rocstrata.report.references import Reference

CITATIONS = {
    "Agresti and Coull 1998": Reference(
        "Agresti A, Coull BA",
        'Approximate is better than "exact" for interval estimation of binomial proportions',
        "Am Stat 1998;52(2):119-126",
        "10.1080/00031305.1998.10480550",
    ),
    "Beleites et al. 2010": Reference(
        "Beleites C, Geiger K, Schackert G, Salzer R, Sergo V",
        "Calculating sensitivity and specificity of soft classification models",
        "Talk at Afrodata, Rabat, 24 September 2010",
    ),
    "Beleites et al. 2013": Reference(
        "Beleites C, Salzer R, Sergo V",
        "Validation of soft classification models using partial class memberships: an extended "
        "concept of sensitivity & co. applied to grading of astrocytoma tissues",
        "Chemom Intell Lab Syst 2013;122:12-22",
        "10.1016/j.chemolab.2012.12.003",
    ),
    "Benjamini and Hochberg 1995": Reference(
        "Benjamini Y, Hochberg Y",
        "Controlling the false discovery rate: a practical and powerful approach to multiple "
        "testing",
        "J R Stat Soc B 1995;57(1):289-300",
        "10.1111/j.2517-6161.1995.tb02031.x",
    ),
    "Boyd et al. 2013": Reference(
        "Boyd K, Eng KH, Page CD",
        "Area under the precision-recall curve: point estimates and confidence intervals",
        "In: Machine Learning and Knowledge Discovery in Databases (ECML PKDD 2013). Lect Notes "
        "Comput Sci 2013;8190:451-466",
        "10.1007/978-3-642-40994-3_29",
    ),
    "Brier 1950": Reference(
        "Brier GW",
        "Verification of forecasts expressed in terms of probability",
        "Mon Weather Rev 1950;78(1):1-3",
        "10.1175/1520-0493(1950)078<0001:VOFEIT>2.0.CO;2",
    ),
    "Brown et al. 2001": Reference(
        "Brown LD, Cai TT, DasGupta A",
        "Interval estimation for a binomial proportion",
        "Stat Sci 2001;16(2):101-133",
        "10.1214/ss/1009213286",
    ),
    "Buderer 1996": Reference(
        "Buderer NM",
        "Statistical methodology: I. "
        "Incorporating the prevalence of disease into the sample size calculation for "
        "sensitivity and specificity",
        "Acad Emerg Med 1996;3:895-900",
        "10.1111/j.1553-2712.1996.tb03538.x",
    ),
    "Chakraborty and Berbaum 2004": Reference(
        "Chakraborty DP, Berbaum KS",
        "Observer studies involving detection and localization: modeling, analysis, and validation",
        "Med Phys 2004;31(8):2313-2330",
        "10.1118/1.1769352",
    ),
    "Chakraborty and Zhai 2016": Reference(
        "Chakraborty DP, Zhai X",
        "On the meaning of the weighted alternative free-response operating characteristic "
        "figure of merit",
        "Med Phys 2016;43(5):2548-2557",
        "10.1118/1.4947125",
    ),
    "Chen and Samuelson 2014": Reference(
        "Chen W, Samuelson FW",
        "The average receiver operating characteristic curve in multireader multicase imaging "
        "studies",
        "Br J Radiol 2014;87(1040):20140016",
        "10.1259/bjr.20140016",
    ),
    "Clopper and Pearson 1934": Reference(
        "Clopper C, Pearson E",
        "The use of confidence or fiducial limits illustrated in the case of the binomial",
        "Biometrika 1934;26(4):404-413",
        "10.1093/biomet/26.4.404",
    ),
    "Cox 1958": Reference(
        "Cox DR",
        "Two further applications of a model for binary regression",
        "Biometrika 1958;45(3-4):562-565",
        "10.1093/biomet/45.3-4.562",
    ),
    "DeLong et al. 1988": Reference(
        "DeLong ER, DeLong DM, Clarke-Pearson DL",
        "Comparing the areas under two or more correlated receiver operating characteristic "
        "curves: a nonparametric approach",
        "Biometrics 1988;44(3):837-845",
        "10.2307/2531595",
    ),
    "Dorfman and Berbaum 2000": Reference(
        "Dorfman DD, Berbaum KS",
        "A contaminated binormal model for ROC data: Part II. A formal model",
        "Acad Radiol 2000;7(6):427-437",
    ),
    "Efron and Tibshirani 1993": Reference(
        "Efron B, Tibshirani RJ",
        "An Introduction to the Bootstrap",
        "Monographs on Statistics and Applied Probability 57. Chapman & Hall; 1993",
    ),
    "Habas et al. 2007": Reference(
        "Habas PA, Zurada JM, Elmaghraby AS, Tourassi GD",
        "Reliability analysis framework for computer-assisted medical decision systems",
        "Med Phys 2007;34(2):763-772",
        "10.1118/1.2432409",
    ),
    "Hand and Till 2001": Reference(
        "Hand DJ, Till RJ",
        "A simple generalisation of the area under the ROC curve for multiple class "
        "classification problems",
        "Mach Learn 2001;45(2):171-186",
        "10.1023/A:1010920819831",
    ),
    "Hanley and McNeil 1982": Reference(
        "Hanley JA, McNeil BJ",
        "The meaning and use of the area under a receiver operating characteristic (ROC) curve",
        "Radiology 1982;143(1):29-36",
        "10.1148/radiology.143.1.7063747",
    ),
    "Hillis 2007": Reference(
        "Hillis SL",
        "A comparison of denominator degrees of freedom methods for multiple observer ROC analysis",
        "Stat Med 2007;26(3):596-619",
        "10.1002/sim.2532",
    ),
    "Hillis 2014": Reference(
        "Hillis SL",
        "A marginal-mean ANOVA approach for analyzing multireader multicase radiological "
        "imaging data",
        "Stat Med 2014;33(2):330-360",
        "10.1002/sim.5926",
    ),
    "Hillis et al. 2011": Reference(
        "Hillis SL, Obuchowski NA, Berbaum KS",
        "Power estimation for multireader ROC methods: an updated and unified approach",
        "Acad Radiol 2011;18(2):129-142",
        "10.1016/j.acra.2010.09.007",
    ),
    "Holm 1979": Reference(
        "Holm S",
        "A simple sequentially rejective multiple test procedure",
        "Scand J Stat 1979;6(2):65-70",
    ),
    "Janes and Pepe 2009": Reference(
        "Janes H, Pepe MS",
        "Adjusting for covariate effects on classification accuracy using the "
        "covariate-adjusted receiver operating characteristic curve",
        "Biometrika 2009;96(2):371-382",
        "10.1093/biomet/asp002",
    ),
    "Korn and Graubard 1998": Reference(
        "Korn EL, Graubard BI",
        "Confidence intervals for proportions with small expected number of positive counts "
        "estimated from survey data",
        "Surv Methodol 1998;24(2):193-201",
    ),
    "Levenberg 1944": Reference(
        "Levenberg K",
        "A method for the solution of certain non-linear problems in least squares",
        "Q Appl Math 1944;2(2):164-168",
        "10.1090/qam/10666",
    ),
    "Marquardt 1963": Reference(
        "Marquardt DW",
        "An algorithm for least-squares estimation of nonlinear parameters",
        "J Soc Ind Appl Math 1963;11(2):431-441",
        "10.1137/0111030",
    ),
    "McClish 1989": Reference(
        "McClish DK",
        "Analyzing a portion of the ROC curve",
        "Med Decis Making 1989;9(3):190-195",
        "10.1177/0272989X8900900307",
    ),
    "McNemar 1947": Reference(
        "McNemar Q",
        "Note on the sampling error of the difference between correlated proportions or "
        "percentages",
        "Psychometrika 1947;12(2):153-157",
        "10.1007/BF02295996",
    ),
    "Mercaldo et al. 2007": Reference(
        "Mercaldo ND, Lau KF, Zhou XH",
        "Confidence intervals for predictive values with an emphasis to case-control studies",
        "Stat Med 2007;26(10):2170-2183",
        "10.1002/sim.2677",
    ),
    "Metz and Pan 1999": Reference(
        "Metz CE, Pan X",
        '"Proper" binormal ROC curves: theory and maximum-likelihood estimation',
        "J Math Psychol 1999;43(1):1-33",
        "10.1006/jmps.1998.1218",
    ),
    "Metz, Herman and Roe 1998": Reference(
        "Metz CE, Herman BA, Roe CA",
        "Statistical comparison of two ROC-curve estimates obtained from partially-paired datasets",
        "Med Decis Making 1998;18(1):110-121",
    ),
    "Metz, Herman and Shen 1998": Reference(
        "Metz CE, Herman BA, Shen JH",
        "Maximum likelihood estimation of receiver operating characteristic (ROC) curves from "
        "continuously-distributed data",
        "Stat Med 1998;17(9):1033-1053",
        "10.1002/(SICI)1097-0258(19980515)17:9<1033::AID-SIM784>3.0.CO;2-Z",
    ),
    "Miettinen 1968": Reference(
        "Miettinen OS",
        "The matched pairs design in the case of all-or-none responses",
        "Biometrics 1968;24(2):339-352",
        "10.2307/2528039",
    ),
    "Newcombe 1998b": Reference(
        "Newcombe RG",
        "Interval estimation for the difference between independent proportions: comparison of "
        "eleven methods",
        "Stat Med 1998;17(8):873-890",
        "10.1002/(SICI)1097-0258(19980430)17:8<873::AID-SIM779>3.0.CO;2-I",
    ),
    "Newcombe 1998c": Reference(
        "Newcombe RG",
        "Improved confidence intervals for the difference between binomial proportions based on "
        "paired data",
        "Stat Med 1998;17(22):2635-2650",
        "10.1002/(SICI)1097-0258(19981130)17:22<2635::AID-SIM954>3.0.CO;2-C",
    ),
    "Newcombe 2006": Reference(
        "Newcombe RG",
        "Confidence intervals for an effect size measure based on the Mann-Whitney statistic. "
        "Part 2: asymptotic methods and evaluation",
        "Stat Med 2006;25(4):559-573",
        "10.1002/sim.2324",
    ),
    "Nguyen and Widrow 1990": Reference(
        "Nguyen D, Widrow B",
        "Improving the learning speed of 2-layer neural networks by choosing initial values of "
        "the adaptive weights",
        "Proc Int Joint Conf Neural Networks 1990;3:21-26",
    ),
    "Obuchowski 1997": Reference(
        "Obuchowski NA",
        "Nonparametric analysis of clustered ROC curve data",
        "Biometrics 1997;53(2):567-578",
        "10.2307/2533958",
    ),
    "Obuchowski and Rockette 1995": Reference(
        "Obuchowski NA, Rockette HE",
        "Hypothesis testing of diagnostic accuracy for multiple readers and multiple tests: an "
        "ANOVA approach with dependent observations",
        "Commun Stat Simul Comput 1995;24(2):285-308",
        "10.1080/03610919508813243",
    ),
    "Obuchowski et al. 2004": Reference(
        "Obuchowski NA, Lieber ML, Wians FH Jr",
        "ROC curves in Clinical Chemistry: uses, misuses, and possible solutions",
        "Clin Chem 2004;50:1118-1125",
        "10.1373/clinchem.2004.031823",
    ),
    "Platt 1999": Reference(
        "Platt JC",
        "Probabilistic outputs for support vector machines and comparisons to regularized "
        "likelihood methods",
        "In: Advances in Large Margin Classifiers. MIT Press; 1999:61-74",
    ),
    "Simel et al. 1991": Reference(
        "Simel DL, Samsa GP, Matchar DB",
        "Likelihood ratios with confidence: sample size estimation for diagnostic test studies",
        "J Clin Epidemiol 1991;44(8):763-770",
        "10.1016/0895-4356(91)90128-V",
    ),
    "Tango 1998": Reference(
        "Tango T",
        "Equivalence test and confidence interval for the difference in proportions for the "
        "paired-sample design",
        "Stat Med 1998;17(8):891-908",
        "10.1002/(SICI)1097-0258(19980430)17:8<891::AID-SIM780>3.0.CO;2-B",
    ),
    "Van Calster et al. 2016": Reference(
        "Van Calster B, Nieboer D, Vergouwe Y, De Cock B, Pencina MJ, Steyerberg EW",
        "A calibration hierarchy for risk models was defined: from utopia to empirical data",
        "J Clin Epidemiol 2016;74:167-176",
        "10.1016/j.jclinepi.2015.12.005",
    ),
    "Venkatraman 2000": Reference(
        "Venkatraman ES",
        "A permutation test to compare receiver operating characteristic curves",
        "Biometrics 2000;56:1134-1138",
        "10.1111/j.0006-341X.2000.01134.x",
    ),
    "Venkatraman and Begg 1996": Reference(
        "Venkatraman ES, Begg CB",
        "A distribution-free procedure for comparing receiver operating characteristic curves "
        "from a paired experiment",
        "Biometrika 1996;83(4):835-848",
        "10.1093/biomet/83.4.835",
    ),
    "Vickers and Elkin 2006": Reference(
        "Vickers AJ, Elkin EB",
        "Decision curve analysis: a novel method for evaluating prediction models",
        "Med Decis Making 2006;26(6):565-574",
        "10.1177/0272989X06295361",
    ),
    "Wilson 1927": Reference(
        "Wilson EB",
        "Probable inference, the law of succession, and statistical inference",
        "J Am Stat Assoc 1927;22(158):209-212",
        "10.1080/01621459.1927.10502953",
    ),
    "Youden 1950": Reference(
        "Youden WJ",
        "Index for rating diagnostic tests",
        "Cancer 1950;3(1):32-35",
        "10.1002/1097-0142(1950)3:1<32::AID-CNCR2820030106>3.0.CO;2-3",
    ),
    "Zou and Donner 2008": Reference(
        "Zou GY, Donner A",
        "Construction of confidence limits about effect measures: a general approach",
        "Stat Med 2008;27(10):1693-1702",
        "10.1002/sim.3095",
    ),
}


def cited_in(text: str) -> dict[str, Reference]:
    return {
        key: full
        for key, full in CITATIONS.items()
        if re.search(rf"(?<!\w){re.escape(key)}\b", text)
    }
