"""Lists the tokens that services issue.

A line is a kind, a colon, and the shapes of that kind. In a shape, `{a36}` stands for 36 or more characters of
alphabet `a` in `ALPHABETS`, and everything else for itself. What comes before the first brace is the prefix,
which stays readable.
"""

ALPHABETS = {
    "a": "A-Za-z0-9",
    "b": "A-Za-z0-9+/=",
    "d": "0-9",
    "e": "A-Za-z0-9%",
    "h": "0-9a-f",
    "i": "0-9a-f-",
    "l": "a-z0-9",
    "p": "A-Za-z0-9_.-",
    "u": "A-Za-z0-9_-",
    "A": "A-Z0-9",
    "H": "0-9A-Fa-f",
    "L": "A-Za-z",
    "U": "A-Za-z0-9_+/=-",
}

# These prefixes belong to one service, so anything random behind them is hidden, even if it is cut short or the
# service has changed its format.
DISTINCTIVE = """
1Password token: ops_eyJ{b200}
Adafruit IO key: aio_{a28}
Adobe client secret: p8e-{u32}
age secret key: AGE-SECRET-KEY-1{A58} AGE-SECRET-KEY-PQ-1{A58}
Aikido token: AIK_CI_{a20} AIK_SECRET_{a64}
Aiven password: AVNS_{u19}
Amazon Bedrock key: bedrock-api-key-{b100}
Amazon MWS token: amzn.mws.{i36}
Amazon OAuth secret: amzn1.oa2-cs.v1.{h64}
Anthropic key: sk-ant-api03-{u95} sk-ant-admin01-{u95} sk-ant-oat01-{u95} sk-ant-ort01-{u95} sk-ant-{u40}
Anyscale key: esecret_{a26}
API key: sk-{a32}
Apify token: apify_api_{a36}
AppSweep key: gs_appsweep_{u24}
Arcjet key: ajkey_{l26}
Asaas token: aact_prod_{U40} aact_hmlg_{U40}
Atlassian token: ATATT3{U180} ATCTT3{U180}
Authress key: ext_key_{p40}
Axiom token: xaat-{i36} xapt-{i36}
Backstory token: bst_{h48} bsl_{h48} bsc_{h48}
Bitbucket token: BBDC-{b40}
Block Protocol key: b10ck5.{a32}.{a36}
Brevo key: xkeysib-{h64}-{a16} xsmtpsib-{h64}-{a16}
Browserbase key: bb_live_{u27} bb_test_{u27}
Buildkite token: bkua_{h40} bkaa_{u40} bkct_{u40} bkpt_{u40} bkar_{u32}
Cal.com key: cal_live_{h32}
Canva secret: cnvca{u51}
Cartesia key: sk_car_{u20}
Cerebras key: csk-{l48}
Cfx.re key: cfxk_{u20}
Checkout.com key: sk_sbox_{l26}
Chroma key: ck-{a44}
CircleCI token: CCIPAT_{a22}_{h40} CCIPRJ_{a22}_{h40}
Clojars token: CLOJARS_{l60}
Cloudflare token: cfut_{a48} cfat_{a48} cfk_{a48}
CockroachDB key: CCDB1_{a22}_{a40}
Contentful token: CFPAT-{u43}
Context7 key: ctx7sk-{i36}
Cursor key: crsr_{h64}
Datadog token: ddpat_{u32}
Daytona key: dtn_{h64}
Defined Networking key: dnkey-{A26}-{A52}
Deno Deploy token: ddp_{a36} ddo_{a36}
Dependency-Track key: odt_{a32}
DevCycle key: dvc_server_{u32}
Devin key: apk_user_{b120}
DigitalOcean token: dop_v1_{h64} doo_v1_{h64} dor_v1_{h64}
Docker Swarm token: SWMTKN-1-{l50}-{l25} SWMKEY-1-{b43}
Docker token: dckr_pat_{u27} dckr_oat_{u32}
Doppler token: dp.pt.{a40} dp.st.{p40} dp.sa.{a40} dp.ct.{a40} dp.scim.{a40} dp.audit.{a40}
DryRun Security key: dryrunsec_{a32}
Duffel token: duffel_live_{u43} duffel_test_{u43}
DVC Studio token: isat_{i36}
Dynatrace token: dt0c01.{A24}.{A64} dt0s01.{A24}.{A64} dt0s16.{A8}.{A64} dt0s02.{A8}.{A64}
E2B key: e2b_{h40}
Elastic Cloud key: essu_{b90}
Figma token: figd_{u40} figu_{u40} figr_{u40}
Fireworks key: fw_{a24}
Fleetbase key: flb_live_{a20} flb_test_{a20}
Flutterwave key: FLWSECK-{h32}-X FLWSECK_TEST-{h32}-X
Fly.io token: fm2_{b100} fm1r_{b100} fm1a_{b100} fo1_{u43}
Frame.io token: fio-u-{U64}
GitHub token: ghp_{a36} gho_{a36} ghu_{a36} ghs_{p36} ghr_{a36} github_pat_{a22}_{a59}
GitLab token: glpat-{p20} gldt-{p20} glrt-{p20} glptt-{h40} gloas-{h64} glcbt-{p20} glft-{p20} glimt-{p25}
GitLab token: glagent-{p50} glsoat-{p20} glffct-{p20} glrtr-{p20} glwt-{p20} GR1348941{u20}
Google API key: AIza{u35} AQ.Ab{u48}
Google OAuth secret: GOCSPX-{u28}
Google OAuth token: ya29.{p60}
Grafana token: glsa_{a32}_{h8} glc_{b60} eyJrIjoi{b70}
Groq key: gsk_{a52}
Heartland key: skapi_cert_{a34}
Helicone key: sk-helicone-{u31}
Heroku token: HRKU-{u36}
Hex token: hxtp_{h96} hxtw_{h96}
Honeycomb key: hcaik_{l58} hcxik_{l58} hcamk_{l58}
Hop token: hop_pat_{u20}
HubSpot token: pat-na1-{i36} pat-na2-{i36} pat-eu1-{i36}
Hugging Face token: hf_{a34} api_org_{L34}
Inngest key: signkey-prod-{h64} signkey-test-{h64} signkey-staging-{h64} signkey-branch-{h64}
Intra 42 secret: s-s4t2ud-{h64} s-s4t2af-{h64}
Jina key: jina_{u60}
Kaggle token: KGAT_{h32}
Kong Konnect token: kpat_{a49} spat_{a49}
Langfuse key: sk-lf-{i36}
LangSmith key: lsv2_pt_{h32}_{h10} lsv2_sk_{h32}_{h10}
Lichess token: lip_{a20}
Linear key: lin_api_{a40} lin_oauth_{h64}
Liveblocks key: sk_dev_{u64}
LlamaCloud key: llx-{a48}
Logfire token: pylf_v1_{u40}
MailerSend token: mlsn.{h64}
Mapbox token: sk.eyJ{u40}.{u20}
Mercado Pago token: APP_USR-{d16}-{d6}-{h32}-{d9}
Mercury token: mercury_production_{u50} mercury_sandbox_{u50}
Mergify key: mergify_application_key_{u40}
Midtrans key: Mid-server-{u24}
MiniMax key: sk-api-{u40} sk-cp-{u40}
MongoDB Atlas secret: mdb_sa_sk_{u40}
Neon key: napi_{l64}
Netlify token: nfp_{a36} nfc_{a36} nfo_{a36} nfu_{a36}
New Relic key: NRAK-{A27} NRII-{u32} NRIQ-{u32} NRAA-{h27} NRRA-{h42}
Notion token: ntn_{a46}
npm token: npm_{a36}
NVIDIA key: nvapi-{u64}
Omise key: skey_test_{l19} skey_{l19}
Onfido token: api_live.{p20} api_sandbox.{p20}
Open VSX token: ovsxat_{i36} ovsxp_{i36}
OpenAI key: sk-proj-{u48} sk-svcacct-{u100} sk-admin-{u100} sk-None-{a48}
OpenRouter key: sk-or-v1-{h64}
OpenShift token: sha256~{u43}
Ory token: ory_pat_{a32} ory_at_{p43} ory_rt_{p43} ory_st_{a32} ory_wak_{a32} ory_apikey_{u24}
Packagist token: packagist_acs_{h64} packagist_ort_{h68} packagist_out_{h68} packagist_uut_{h68} packagist_cut_{h68}
Paddle key: pdl_live_apikey_{u53} pdl_sdbx_apikey_{u53}
Permit.io key: permit_key_{a85}
Perplexity key: pplx-{a48}
Persona key: persona_production_{u20} persona_sandbox_{u20}
Pinecone key: pcsk_{a6}_{a63}
Pinterest token: pina_{u20} pinr_{p20}
PlanetScale token: pscale_tkn_{p32} pscale_pw_{p32} pscale_oauth_{p32}
Polar token: polar_oat_{a43} polar_pat_{a43} polar_at_{a43} polar_rt_{a43}
PostHog key: phx_{a43} phs_{a43}
Postman key: PMAK-{h24}-{h34} PMAT-{A26}
Prefect key: pnu_{a36} pnb_{a36}
Pulumi token: pul-{h40}
PyPI token: pypi-AgE{u70}
Ramp secret: ramp_sec_{a48}
ReadMe key: rdme_{l70}
Replicate token: r8_{a37}
Riot Games key: RGAPI-{i36}
Rootly key: rootly_{h64}
RubyGems key: rubygems_{h48}
RunPod key: rpa_{a46}
Salad key: salad_cloud_{u30}
Samsara token: samsara_api_{a30}
Scalingo token: tk-us-{u48}
Seam key: seam_test2{u24} seam_live{u24}
Segment token: sgp_{a64}
SendGrid key: SG.{u22}.{u43}
Sentry token: sntryu_{h64} sntrys_{U100} sntrya_{h64} sntryi_{h64}
SettleMint token: sm_pat_{a16} sm_aat_{a16} sm_sat_{a16}
Shippo token: shippo_live_{h40} shippo_test_{h40}
Shopify token: shpat_{h32} shpca_{h32} shppa_{h32} shpss_{h32} shptka_{h32}
Slack token: xoxb-{d11}-{d12}-{a24} xoxp-{u50} xoxa-{u30} xoxr-{u30} xoxs-{u30} xoxo-{u30} xoxc-{u50} xoxd-{U60}
Slack token: xoxe-{u100} xoxe.xoxp-{u100} xoxe.xoxb-{u100} xapp-{d1}-{A11}-{d13}-{h64} xwfp-{u50}
SonarQube token: squ_{h40} sqp_{h40} sqa_{h40}
Sourcegraph token: sgp_local_{h40} sgd_{h64} slk_{h64}
Square token: sq0atp-{u22} sq0csp-{u43} sq0csb-{u43}
Stripe key: sk_live_{a10} sk_test_{a10} rk_live_{a10} rk_test_{a10} sk_org_{a24} sk_prod_{a24} rk_prod_{a24}
Stytch secret: secret-live-{U36} secret-test-{U36}
Supabase key: sbp_{h40} sb_secret_{u31}
Tailscale key: tskey-auth-{a12}-{a32} tskey-api-{a12}-{a32} tskey-client-{a12}-{a32} tskey-{u30}
Tavily key: tvly-dev-{a32} tvly-prod-{a32} tvly-{a32}
Tencent Cloud key: AKID{a32}
Testkube key: tkcapi_{a30}
Tigris secret: tsec_{U70}
Together key: tgp_v1_{u43}
Tolgee key: tgpak_{l45} tgpat_{l48}
Trigger.dev key: tr_dev_{a20} tr_prod_{a20} tr_pat_{l40}
Typeform token: tfp_{p59}
Ubidots token: BBFF-{a30} BBUS-{a30}
Unkey key: unkey_{a24}
UpCloud token: ucat_{A26}
Val Town token: vtwn_{u20}
Vault token: hvs.{u24} hvb.{u100} hvr.{u24}
Vercel token: vcp_{a56} vck_{a56} vca_{a56} vcr_{a56} vci_{a56} vercel_blob_rw_{a16}_{a30}
VK token: vk1.a.{u100}
Voiceflow key: VF.DM.{h24}.{a16}
WakaTime key: waka_{i36}
webhook secret: whsec_{b32}
Weights & Biases key: wandb_v1_{u77}
xAI key: xai-{a80}
Xata key: xau_{a33}
Xendit key: xnd_production_{a50} xnd_development_{a50}
Yandex Cloud key: AQVN{u35} y0_{u50}
Zuplo key: zpka_{h32}_{h8}
"""

# These prefixes also start ordinary words and names, so the whole shape must fit.
COMMON = """
1Password secret key: A3-{A6}-{A6}-{A5}-{A5}-{A5}-{A5} A3-{A6}-{A11}-{A5}-{A5}-{A5}
Airtable token: pat{a14}.{h64}
Alchemy key: alchemy.com/v2/{u21} alchemyapi.io/v2/{u21}
Alibaba Cloud key: LTAI{a16}
Amazon Bedrock key: ABSK{b100}
API key: sk_{a32} key_{h28} apikey_{h64} live_{h32} live_{u40} live_auth_{h32} test_{h35}
Artifactory token: AKCp{a69} cmVmd{a59}
Atlassian Connect secret: ATCO{U60}
Authress key: sc_{a5}.{a4}.acc{u11}.{U30} ext_{a5}.{a4}.acc{u11}.{U30} scauth_{a5}.{a4}.acc{u11}.{U30}
Authress key: authress_{a5}.{a4}.acc{u11}.{U30}
AWS access key: AKIA{A16} ASIA{A16} ABIA{A16} ACCA{A16} A3T{A17}
AWS session token: IQoJb3JpZ2lu{b100} FwoGZXIvYXdz{b100} FQoGZXIvYXdz{b100}
Bitbucket app password: ATBB{a32}
Braintree token: access_token$production${l16}${h32}
Brave Search key: BSA{u28}
Browser Use key: bu_{u42}
Builder.io key: bpk-{h32}
Cal.com key: cal_{h32}
Checkout.com key: sk_{h8}-{i27}
ClickHouse Cloud secret: 4b1d{a38}
ClickUp token: pk_{d7}_{A32}
Cloudflare origin key: v1.0-{h24}-{h146}
Cloudflare tunnel token: eyJhIjoi{b140}
CodeRabbit key: cr-{H58}
Composio key: ak_{u20}
ConfigCat key: configcat-sdk-1/{u22}/{u22}
Confluent secret: cflt{b60}
Coze token: pat_{a64}
crates.io token: cio{a32}
Databento key: db-{a29}
Databricks token: dapi{h32} dose{h32}
DataStax Astra token: AstraCS:{a20}:{h64}
Devin key: apk_{b80} cog_{l52}
Discord webhook: discord.com/api/webhooks/{d17}/{u60} discordapp.com/api/webhooks/{d17}/{u60}
Dropbox token: sl.{p130}
Dub key: dub_{a24}
EasyPost key: EZAK{a54} EZTK{a54}
eBay secret: PRD-{h8}-{i19} SBX-{h8}-{i19}
Exoscale key: EXO{a24}
Facebook token: EAA{a90} EAACEdEose0cBA{a20}
Feishu webhook: open.feishu.cn/open-apis/bot/v2/hook/{i36}
Firebase server key: APA91b{u120}
Firecrawl key: fc-{h32}
Friendli key: flp_{a46}
GitLab session: gitlab_session={l32}
Google refresh token: 1//0{u40}
Harness token: pat.{u22}.{a24}.{a20} sat.{u22}.{a24}.{a20}
hCaptcha secret: ES_{H32}
Hop token: ptk_{u40}
Infisical token: st.{i36}.{h32}.{h32}
Infracost key: ico-{a32}
Infura key: infura.io/v3/{h32} infura.io/ws/v3/{h32}
Instagram token: IGQV{u100} IGAA{u100}
Ionic token: ion_{a42}
JSON Web Token: eyJ{u10}.{u10}.{p10} ZXlKaGJHY2lPaU{b60} ZXlKMGVYQWlPaU{b60} ZXlKcmFXUWlP{b60}
Laravel key: base64:{b44}
LaunchDarkly key: api-{h8}-{i27} sdk-{h8}-{i27}
Mailgun key: key-{l32}
Mappedin secret: mis_{a51}
Mastra key: msk_{a32}
Mattermost webhook: hooks/{l26}
Mem0 key: m0-{a24}
Microsoft Teams webhook: webhook.office.com/webhookb2/{i36}@{i36}/IncomingWebhook/{h32}/{U36}
Microsoft Teams webhook: outlook.office.com/webhook/{i36}@{i36}/IncomingWebhook/{h32}/{U36}
Mintlify key: mint_{a24} mint_dsc_{a24}
Modal secret: as-{a22}
Neon password: npg_{a12}
Nightfall key: NF-{a32}
Notion token: secret_{a43}
NuGet key: oy2{l43}
Octopus Deploy key: API-{A26}
Pangea token: pts_{l30}
Plaid token: access-production-{i36} access-development-{i36} access-sandbox-{i36}
Portainer token: ptr_{b43}
PostHog key: pha_{a40} phr_{a40}
Proof key: prf_{a20}
Pushbullet token: o.{a32}
Render key: rnd_{a28}
Resend key: re_{a8}_{a24}
Salesforce token: 00D{a12}!{p30}
Shortcut token: sct_{u145}
Slack webhook: hooks.slack.com/services/{A9}/{A9}/{a24} hooks.slack.com/triggers/{A9}/{d12}/{h32}
Slack webhook: hooks.slack.com/workflows/{A9}/{A9}/{d12}/{a24}
Square token: EAAA{u60}
StackHawk key: hawk.{u20}.{u20}
Statsig key: secret-{a40}
Telnyx key: KEY{A32}_{a22}
Thunderstore token: tss_{a36}
Tinybird token: p.eyJ1I{u80}.{u43}
Trend Micro key: tmc1{a26}:{a60}
Twilio key: SK{H32}
Twitter token: AAAAAAAAAAAAAAAAAAAAA{e80}
Vault token: s.{a24} b.AAAAA{u100}
Voyage key: pa-{u43} al-{u43}
WarpStream secret: aks_{h64}
WooCommerce secret: cs_{h40}
Yandex Cloud key: t1.{U60}.{U86} YC{u38}
Zapier webhook: hooks.zapier.com/hooks/catch/{d5}/{l6}
Zoho token: 1000.{h32}.{h32}
"""

# Tokens without a usable prefix: the kind, a trigger for a mark inside it, the expression for all of it, and a shape.
_BASE64 = "[A-Za-z0-9+/]"
MARKED = (
    ("Azure client secret", "Q~", r"[\w~.-]{3}\dQ~[\w~.-]{31,34}", "{a3}8Q~{a34}"),
    (
        "Azure key",
        "JQQJ9|AZDO",
        r"[A-Za-z0-9]{52}JQQJ9[9DH][A-Za-z0-9]{18,30}={0,2}|\b[A-Za-z0-9]{75,76}AZDO[A-Za-z0-9]{4,5}\b",
        "{a52}JQQJ99{a26}",
    ),
    (
        "Azure key",
        r"\+A(?:Rm|Eh|Sb|CR)|AIoT|AZEG|Az(?:Ca|Fu|Se)",
        rf"(?<![A-Za-z0-9])(?:{_BASE64}{{33}}(?:\+ARm|\+AEh|\+ASb|AIoT|AZEG|AzCa){_BASE64}{{6}}="
        rf"|{_BASE64}{{42}}(?:\+ACR|AzSe)[A-D]{_BASE64}{{5}}(?!{_BASE64})|[\w-]{{44}}AzFu[\w-]{{6}}==)",
        "{a33}+ASb{a6}=",
    ),
    (
        "Azure storage key",
        r"\+A(?:St|Ba|MC)|ACDb|APIM",
        rf"{_BASE64}{{76}}(?:\+ASt|\+ABa|\+AMC|ACDb|APIM){_BASE64}{{6}}==",
        "{a76}+ASt{a6}==",
    ),
    ("DeepL key", r":fx\b", r"[0-9a-f]{8}-[0-9a-f-]{27}:fx\b", "{h8}-{h4}-{h4}-{h4}-{h12}:fx"),
    (
        "Discord bot token",
        r"\.G[\w-]{5}\.|\b[MNO][DTjz][A-Za-z0-9]{22}\.",
        # The first part is the bot's number in base 64. In newer tokens the second part starts with G.
        r"(?:\b[MNO][DTjz][A-Za-z0-9]{22}\.[\w-]|[MNO][\w-]{22,27}\.G)[\w-]{5}\.[\w-]{27,80}",
        "MT{a24}.G{a5}.{a38}",
    ),
    (
        "Dropbox token",
        r"[B-Za-z0-9]A{10}[B-Za-z0-9]",
        r"(?<![\w/])[\w-]{11}A{10}[\w-]{43}(?![\w+/-])",
        "{l11}AAAAAAAAAAb{u42}",
    ),
    ("Mailchimp key", r"-us\d", r"[0-9a-f]{32}-us\d{1,2}\b", "{h32}-us{d2}"),
    (
        "Mailgun key",
        r"-[0-9a-f]{8}-[0-9a-f]{8}",
        r"\b[0-9a-f]{32}-[0-9a-f]{8}-[0-9a-f]{8}\b",
        "{h32}-{h8}-{h8}",
    ),
    ("MaxMind key", "_mmk", r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk\b", "{a6}_{a29}_mmk"),
    ("New Relic key", "NRAL", r"[a-zA-Z0-9]{36}NRAL\b", "{h32}FFFFNRAL"),
    ("Telegram bot token", r"\d\d\d\d:A", r"\d{5,16}:A(?:A[\w-]{30,40}|[\w-]{34}(?![\w-]))", "{d10}:AA{a33}"),
    ("Terraform token", r"\.atlasv1\.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,100}", "{a14}.atlasv1.{a67}"),
    ("Zhipu key", r"\b[0-9a-f]{32}\.", r"\b[0-9a-f]{32}\.(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{16}\b", "{h32}.{a16}"),
)

# Secrets that have no form of their own but are issued with an id that has: the kind, the id, and the secret.
PAIRED = (
    ("AWS secret key", r"\bA[KS]IA[A-Z0-9x]{16}", rf"{_BASE64}{{40}}"),
    ("Alibaba Cloud secret", r"\bLTAI[A-Za-z0-9]{12}", "[A-Za-z0-9]{30}"),
    ("Razorpay secret", r"\brzp_(?:live|test)_", "[A-Za-z0-9]{24}"),
    ("Twilio token", r"\bAC[0-9a-f]{32}\b", "[0-9a-f]{32}"),
)
