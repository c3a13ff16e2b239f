"""Forms of tokens as public secret scanners describe them, kept apart from the table under test.

Each group names where its prefixes, alphabets and lengths were read. Add a form from such a source, never from
`vendors.py`. Every field in braces must be hidden; `{uuid}` is a random UUID.
"""

# The default rules of gitleaks 8 (config/gitleaks.toml).
_GITLEAKS = """
A3-{A6}-{A11}-{A5}-{A5}-{A5} ops_eyJ{b250} p8e-{a32} AGE-SECRET-KEY-1{A58} pat{a14}.{h64} LTAI{a20}
sk-ant-admin01-{u93}AA sk-ant-api03-{u93}AA AKCp{a69} cmVmd{a59} ATATT3{u186} scauth_{a15}.{a4}.acc_{l12}.{b60}
ext_{a5}.{a6}.acc-{l10}.{a30} A3T{A17} AKIA{A16} ASIA{A16} ABSK{b109} {a3}7Q~{a31} 4b1d{a38} CLOJARS_{l60}
v1.0-{h24}-{h146} ghu_{a36} ghs_{a36} github_pat_{a82} gho_{a36} ghp_{a36} ghr_{a36} glcbt-{a2}_{u20} gldt-{u20}
glffct-{u20} glft-{u20} glimt-{u25} glagent-{u50} gloas-{u64} glpat-{u20} glpat-{u27}.{l9} glptt-{h40} GR1348941{u20}
glrt-t1_{u27}.{l9} glsoat-{u20} _gitlab_session={l32} live_{u40} eyJrIjoi{a70} glc_{b32} glsa_{a32}_{h8}
pat.{u22}.{a24}.{a20} {a14}.atlasv1.{u60} HRKU-AA{u58} hf_{L34} api_org_{L34} ico-{a32} s-s4t2ud-{h64}
ZXlKaGJHY2lPaU{a80} ZXlKMGVYQWlPaUp{a80} ZXlKcmFXUWlP{a80} lin_api_{a40} live_{h35} test_{h35} {h32}-us14 key-{h32}
{h32}-{h8}-{h8} {a6}_{a29}_mmk NRII-{a32} NRAK-{A27} ntn_{d11}{a35} npm_{a36} API-{A26} sk-{a20}T3BlbkFJ{a20}
sk-proj-{u58}T3BlbkFJ{u58} sha256~{u43} pplx-{a48} access-sandbox-{uuid} pscale_tkn_{u32} pscale_oauth_{u32}
pscale_pw_{u43} PMAK-{h24}-{h34} pnu_{a36} pul-{h40} pypi-AgEIcHlwaS5vcmc{u50} rdme_{l70} rubygems_{h48} tk-us-{u48}
SG.{u22}.{u43} xkeysib-{h64}-{a16} sntrys_eyJpYXQiO{b90}_{b43} sntryu_{h64} sm_aat_{a16} shippo_live_{h40} shpat_{h32}
shpss_{h32} xapp-1-{A11}-{d13}-{h64} xoxb-{d10}-{d10}-{a24} xoxb-{d8}-{a18} xoxe.xoxp-1-{A163} xoxe-1-{A146}
xoxs-{d10}-{d10}-{d10}-{h10} xoxa-2-{a24} xoxp-{d10}-{d10}-{d10}-{h32} hooks.slack.com/services/{A9}/{A9}/{a24}
squ_{h40} sgp_{h16}_{h40} sgp_{h40} sq0atp-{u22} EAAA{u60} sk_live_{a10} rk_test_{a24} {d9}:A{u34} SK{h32} tfp_{u59}
AAAAAAAAAAAAAAAAAAAAAA{a90} hvb.{u138} hvs.{u90} s.{a20}{d1}{a3} t1.9euelZ{u120}.{u86} AQVN{u35} YC{u38}
"""

# The rules of Kingfisher 1.112 (`kingfisher rules list`), beyond those above.
_KINGFISHER = """
AGE-SECRET-KEY-PQ-1{A58} ajkey_{l26} $aact_prod_{u60} ATCO{u64} {a76}AZDO{a4} b10ck5.{a32}.{a36} bu_{u43} bpk-{h32}
bkar_{h40} cal_live_{h32} cal_{h32} sk_car_{a20} cfxk_{u43} sk_{uuid} cr-{h58} ak_{a20} cflt{b60} db-{a29}
configcat-sdk-1/{u22}/{u22} AstraCS:{a24}:{h64} {uuid}:fx dvc_server_{a32} apk_user_{b140} apk_{b92} cog_{l52}
MT{a22}.{a6}.{u27} {l11}AAAAAAAAAA{u43} dryrunsec_{a32} dub_{a24} dt0s02.{A8}.{A64} PRD-{h12}-{h4}-{h4}-{h4}-{h4}
essu_{b92} EXO{h24} EAACEdEose0cBA{a38} AAAAsender1:APA91b{u120} flb_live_{a20} flp_{a46} gs_appsweep_{u36} ES_{h32}
skapi_cert_{a36} hxtp_{h96} ptk_{u70} hop_pat_{u32} st.{uuid}.{h32}.{h32} signkey-staging-{h64} ion_{a42} isat_{uuid}
sk_dev_{u64} mis_{a51} msk_{a32} m0-{a40} mercury_sandbox_rma_{a45}_yrucrem mergify_application_key_{u64} mint_{a24}
mdb_sa_sk_{a40} NF-{a32} api_live.{u32} ovsxat_{uuid} ory_apikey_{u32} packagist_acs_{h80} packagist_uut_{h68}
pts_{l32} permit_key_{a86} persona_production_{uuid} pina_{A96} polar_at_{a43} ptr_{b43}= pha_{a43} phr_{a43}
prf_{a32} o.{a28}{d1}{a3} apikey_{h64} key_{h28} RGAPI-{uuid} 00D{a12}!{u96} live_{h32} live_auth_{h32}
seam_test2{a3}_{a24} sct_r_shop_{u142} hawk.{u20}.{u20} secret-{a40} secret-test-{u35}= KEY{A32}_{a22} tkcapi_{l30}
tss_{a36} p.eyJ1I{u120}.{u43} tgpak_{l52} tgpat_{l52} tmc1{a27}:{a66} ucat_{A26} vtwn_{a32} vk1.a.{u150}
VF.DM.{h24}.{a16} al-{u43} aks_{h64} {h32}.{a16} pat_{a64} alchemyapi.io/v2/{u32}
outlook.office.com/webhook/{uuid}@{uuid}/IncomingWebhook/{h32}/{uuid}
"""

# Microsoft's own list (microsoft/security-utilities, HighConfidenceSecurityModels.json).
_MICROSOFT = """
{a52}JQQJ99{a26} {a52}JQQJ9D{a26} {u44}AzFu{u5}A== {a42}AzSeA{a5} {b33}+ARmA{b5}= {b33}+AEhB{b5}= {b33}+ASbC{b5}=
{b33}AIoTD{b5}= {b76}+ASt{b5}Q== {b76}ACDb{b5}g== {b76}+ABa{b5}w== {b76}+AMC{b5}A== {b76}APIM{b5}A== {b33}AzCaE{b5}=
{b42}+ACRD{b5} {b33}AZEGF{b5}= oy2{l43} dapi{h32}
"""

PUBLISHED_SHAPES = f"{_GITLEAKS} {_KINGFISHER} {_MICROSOFT}".split()
