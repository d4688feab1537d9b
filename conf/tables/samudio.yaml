# Samudio Legarda's tables and figures. Each entry is a choice of `experiment`, and builds on
# experiment/_samudio.yaml. experiments/README.md explains the keys.
table-5:
  about: The two-class datasets
  view: datasets
  inferred: true
  sweep:
    dataset: german,ionosphere,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel
table-6:
  about: The multi-class datasets
  view: datasets
  inferred: true
  sweep:
    dataset: automobile,dermatology,movement_libras,optdigits,penbased,satimage,segment,texture
table-7:
  about: RandomFIS's settings
  view: settings
  inferred: true
  sweep:
    dataset: german
table-8:
  about: The grid that Tables 9 to 20 search
  view: search
  inferred: true
  sweep:
    dataset: german,ionosphere,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel,automobile,dermatology,movement_libras,optdigits,penbased,satimage,segment,texture
    method.gamma: 0.6,0.7,0.8,0.9
    method.s: 15
    method.also_s: '[5,7]'
table-9:
  about: RandomFIS on two-class data at gamma = 0.6, by combination and s
  like: table-13
  view: combinations
  sweep:
    method.gamma: 0.6
table-10:
  about: RandomFIS on two-class data at gamma = 0.7, by combination and s
  like: table-13
  view: combinations
  sweep:
    method.gamma: 0.7
table-11:
  about: RandomFIS on two-class data at gamma = 0.8, by combination and s
  like: table-13
  view: combinations
  sweep:
    method.gamma: 0.8
table-12:
  about: RandomFIS on two-class data at gamma = 0.9, by combination and s
  like: table-13
  view: combinations
  errata: [S6]
  sweep:
    method.gamma: 0.9
table-13:
  about: Fused RandomFIS on two-class data, by gamma and s
  view: fusion
  sweep:
    dataset: german,ionosphere,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel
    method: randomfis
    method.gamma: 0.6,0.7,0.8,0.9
    method.s: 15
    method.also_s: '[5,7]'
table-14:
  about: RandomFIS on multi-class data at gamma = 0.6, by combination and s
  like: table-18
  view: combinations
  sweep:
    method.gamma: 0.6
table-15:
  about: RandomFIS on multi-class data at gamma = 0.7, by combination and s
  like: table-18
  view: combinations
  sweep:
    method.gamma: 0.7
table-16:
  about: RandomFIS on multi-class data at gamma = 0.8, by combination and s
  like: table-18
  view: combinations
  sweep:
    method.gamma: 0.8
table-17:
  about: RandomFIS on multi-class data at gamma = 0.9, by combination and s
  like: table-18
  view: combinations
  errata: [S6]
  sweep:
    method.gamma: 0.9
table-18:
  about: Fused RandomFIS on multi-class data, by gamma and s
  view: fusion
  sweep:
    dataset: automobile,dermatology,movement_libras,optdigits,penbased,satimage,segment,texture
    method: randomfis
    method.gamma: 0.6,0.7,0.8,0.9
    method.s: 15
    method.also_s: '[5,7]'
table-19:
  about: Committee rules for each fused rule, on two-class data
  like: table-13
  view: reduction
table-20:
  about: Committee rules for each fused rule, on multi-class data
  like: table-18
  view: reduction
table-21:
  about: The datasets of the comparisons with other systems
  view: datasets
  inferred: true
  sweep:
    dataset: german,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel,movement_libras,penbased,satimage,texture,heart,ionosphere,magic,wine_keel,vehicle,page_blocks,segment,optdigits,letter,glass,phoneme,pima,yeast,kddcup,poker,covtype,census,fars
table-22:
  about: RandomFIS beside FARC-HD and other single rule bases
  view: comparison
  misplaced_rules: {ring: penbased, sonar: ring, spambase: sonar, penbased: spambase}
  errata: [S1, S2, S7, S10]
  sweep:
    dataset: german,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel,movement_libras,penbased,satimage,texture
    method: randomfis,farc_hd,sgerd,fh_gbml,2slave
    seed: 0  # The rivals are costly, and all systems must have the same folds.
  also:
    - method: furia,compactfis
table-23:
  about: Mean ranks of Table 22, by accuracy
  like: table-22
  view: ranks
  source: '22'
  measure: accuracy
  errata: [S2]
  also: []
table-24:
  about: Holm's test on Table 22, by accuracy
  like: table-23
  view: holm
  errata: [S5]
table-25:
  about: Mean ranks of Table 22, by rules
  like: table-22
  view: ranks
  source: '22'
  measure: rules
  errata: [S1]
  also: []
table-26:
  about: Holm's test on Table 22, by rules
  like: table-25
  view: holm
  errata: [S1, S4]
table-27:
  about: RandomFIS beside FURIA ensembles and other ensembles
  view: comparison
  rerun_as: {ishibuchi_mcs: frbmcs}
  errata: [S3, S9]
  sweep:
    dataset: heart,ionosphere,magic,sonar,spambase,wine_keel,vehicle,page_blocks,satimage,segment,optdigits,texture,letter
    method: randomfis,furia_mcs,c45_bagging,frbmcs
    seed: 0
    protocol: 5x2
  also:
    - {method: random_forest, method.n_estimators: 10}  # The source has at most 10 trees.
table-28:
  about: Mean ranks of Table 27, by accuracy
  like: table-27
  view: ranks
  source: '27'
  measure: accuracy
  errata: [S3]
table-29:
  about: Holm's test on Table 27, by accuracy
  like: table-28
  view: holm
  errata: [S5]
table-30:
  about: RandomFIS beside ensembles of fuzzy rule bases
  view: comparison
  rules_a_member: true
  errata: [S8, S9]
  sweep:
    dataset: glass,heart,page_blocks,phoneme,pima,sonar,vehicle,yeast
    method: randomfis,frbmcs,frbmcs_ga
    seed: 0
    protocol: 5x2
table-31:
  about: Mean ranks of Table 30, by accuracy
  like: table-30
  view: ranks
  source: '30'
  measure: accuracy
  errata: []
table-32:
  about: Holm's test on Table 30, by accuracy
  like: table-31
  view: holm
  errata: [S5]
table-33:
  about: Accuracy on large datasets, beside Chi-FRBCS-BigData
  view: large
  measure: accuracy
  errata: [S6]
  sweep:
    dataset: kddcup,poker,covtype,census,fars
    method: randomfis
    method.s: 32
    method.also_s: '[8,16]'
table-34:
  about: Rules on large datasets, beside Chi-FRBCS-BigData
  like: table-33
  measure: rules
figure-15:
  about: RandomFIS's training time against gamma, on two-class data
  like: table-13
  view: times
  inferred: true
figure-16:
  about: RandomFIS's training time against gamma, on multi-class data
  like: table-18
  view: times
  inferred: true
figure-17:
  about: RandomFIS against AutoFIS, on two-class data
  view: against_autofis
  inferred: true
  sweep:
    dataset: german,ionosphere,ring,sonar,spambase,spectfheart,twonorm,wdbc_keel
    method: randomfis,autofis
figure-18:
  about: RandomFIS against AutoFIS, on multi-class data
  view: against_autofis
  inferred: true
  sweep:
    dataset: automobile,dermatology,movement_libras,optdigits,penbased,satimage,segment,texture
    method: randomfis,autofis
