"""Texts with a secret, and texts that only look so. In the former, ⟦ and ⟧ enclose what must be hidden."""

import json
import re

from support.secrets import expand, password

HIDDEN = r"""
export STRIPE_KEY=⟦{a32}⟧
DATABASE_PASSWORD=⟦letmein⟧ ./run
MAIL_PASS="⟦{pw}⟧" # rotated in May
JWT_SECRET=⟦super-long-phrase-nobody-guesses⟧
API_KEY_STAGING=⟦{a24}⟧
OPENWEATHER_TOKEN_EU=⟦{h32}⟧
POSTGRES_PASSWORD: ⟦hunter2⟧
image: db¶password: ⟦correcthorse⟧¶port: 1
password: ${DB_PASSWORD:-⟦{a12}⟧}
spring.datasource.password=⟦{pw}⟧
password = ⟦hunter22⟧
secret_key_base: ⟦{h64}⟧
api-key = '⟦{a20}⟧'
token = '''⟦{a30}⟧'''
private_token: |¶  ⟦{a30}⟧¶  ⟦{a30}⟧¶next: 1
password:¶  ⟦{a20}⟧¶next: 1
const clientSecret =¶  "⟦{a40}⟧";
{"clientSecret":"⟦{u30}⟧","n":1}
{'passwd': '⟦{pw}⟧'}
{"name": "DB_PASSWORD", "value": "⟦{pw}⟧"}
{¶  "ParameterKey": "DbPassword",¶  "ParameterValue": "⟦{pw}⟧"¶}
- name: SMTP_PASSWORD¶  value: "⟦{pw}⟧"
<add key="ApiKey" value="⟦{a24}⟧" />
<string name="maps_api_key">⟦{a24}⟧</string>
<db:Password>⟦{pw}⟧</db:Password>
<key>APIToken</key>¶<string>⟦{a24}⟧</string>
<user name="ci" password="⟦{pw}⟧"/>
  master_password = "⟦{pw}⟧"
variable "db_password" {¶  type = string¶  default = "⟦{pw}⟧"¶}
'password' => '⟦{pw}⟧',
:api_key => "⟦{a20}⟧"
define('DB_PASSWORD', '⟦{pw}⟧');
var apiToken string = "⟦{a24}⟧"
const API_KEY: &str = "⟦{a24}⟧";
password: str = "⟦{pw}⟧"
char password[] = "⟦{pw}⟧";
#define WIFI_PASSWORD "⟦{pw}⟧"
jwtKey := []byte("⟦{a24}⟧")
secret = b"⟦{a24}⟧"
db_password <- "⟦{pw}⟧"
if password == "⟦{pw}⟧":
const secret = process.env.JWT_SECRET || "⟦{a24}⟧"
os.getenv("API_TOKEN", "⟦{a24}⟧")
os.Setenv("DB_PASSWORD", "⟦{pw}⟧")
ds.setPassword("⟦{pw}⟧");
headers["X-Auth-Token"] = "⟦{a24}⟧"
headers = {"Authorization": "Bearer ⟦{a24}⟧"}
requests.get(url, auth=("ci", "⟦{pw}⟧"))
HTTPBasicAuth('ci', '⟦{pw}⟧')
ENV API_TOKEN ⟦{a24}⟧
ENV DB_PASSWORD ⟦letmein⟧
setenv DB_PASSWORD ⟦{a12}⟧
set -gx API_KEY ⟦{a24}⟧
requirepass ⟦{a16}⟧
aws configure set aws_secret_access_key ⟦{b40}⟧
ALTER USER app IDENTIFIED BY '⟦{pw}⟧';
alter role app with encrypted password '⟦{pw}⟧';
Data Source=db;Uid=sa;Pwd=⟦{pw}⟧;Encrypt=true
Endpoint=sb://bus.test/;SharedAccessKeyName=root;SharedAccessKey=⟦{a43}=⟧
host=db user=app password=⟦{a14}⟧ sslmode=require
jdbc:mysql://db/app?user=app&password=⟦letmein⟧&ssl=1
app:⟦{a12}⟧@tcp(db:3306)/app
amqps://app:⟦{a4}@{a6}⟧@queue.test/vhost
postgresql://app:⟦{a5}/{a6}⟧@db/app
https://⟦{h40}⟧@git.test/repo.git
https://maps.test/api?key=⟦{a30}⟧&q=1
https://s3.test/f?X-Amz-Signature=⟦{h64}⟧&X-Amz-Date=1
https://app.test/cb#access_token=⟦{a30}⟧&state=1
curl -d 'user=ci&password=⟦{a12}⟧' https://app.test
curl -sSu ci:⟦{a12}⟧ https://app.test
curl https://app.test \¶  -u ⟦{a32}⟧:
curl -b 'sid=⟦{a24}⟧' https://app.test
Proxy-Authorization: Basic ⟦{a22}==⟧
PRIVATE-TOKEN: ⟦{a20}⟧
Ocp-Apim-Subscription-Key: ⟦{h32}⟧
send it as Bearer ⟦{a32}⟧.
Cookie: lang=en; _app_session=⟦{a30}⟧; theme=dark
tool --api-key ⟦{a24}⟧ run
tool --db-password '⟦{pw}⟧'
tool --password ⟦letmein⟧ run
java -Ddb.password=⟦{a12}⟧ -jar app.jar
["--token", "⟦{a24}⟧"]
keytool -list -storepass ⟦{a12}⟧
mysqldump -h db -u root -p'⟦{pw}⟧' app
redis-cli -h cache -a ⟦{a12}⟧ ping
docker login -u ci -p ⟦{a12}⟧ registry.test
echo "⟦{pw}⟧" | docker login -u ci --password-stdin
echo 'root:⟦{pw}⟧' | chpasswd
openssl pkcs12 -export -passout pass:⟦{a12}⟧
htpasswd -bc users ci ⟦{a12}⟧
ConvertTo-SecureString "⟦{pw}⟧" -AsPlainText
kubectl create secret generic db --from-literal=password=⟦{a12}⟧
machine git.test login ci password ⟦letmein⟧
machine git.test¶login ci¶password ⟦letmein⟧
//npm.test/:_password=⟦{a22}==⟧
db.test:5432:app:app:⟦{pw}⟧
*:*:*:postgres:⟦letmein⟧
apiVersion: v1¶data:¶  url: ⟦{a22}==⟧¶  user: ⟦YWRtaW4=⟧¶kind: Secret
kind: Secret¶metadata:¶  name: db¶stringData:¶  dsn: "⟦host db⟧"¶  conf: |¶    ⟦one two⟧¶type: Opaque
{"data": {"url": "⟦{a22}==⟧", "b": "⟦{a8}⟧"}, "kind": "Secret"}
{"kty":"EC","d":"⟦{u43}⟧"}
Passwort: ⟦{pw}⟧
contraseña = "⟦{pw}⟧"
mot de passe : ⟦{pw}⟧
Пароль: ⟦{pw}⟧
数据库密码：⟦{pw}⟧，请保密
密码是⟦{a12}⟧
パスワード: ⟦{pw}⟧
비밀번호: ⟦{pw}⟧
my API key is ⟦{a32}⟧.
The password for the admin user is ⟦hunter22⟧, I think
use the token ⟦{a32}⟧ for now
**Password:** `⟦{pw}⟧`
| password | ⟦{a16}⟧ |
"password": "⟦open sesame now⟧"
DB_PASSWORD=⟦k7q2(x9$(v4z{{8w3j⟧
aws_secret_access_key = ⟦Ab/{a37}⟧
"token": "⟦g5(t2x[q9z)w7<k3j⟧"
requirepass ⟦hunter22⟧
SMTP_PASSWORD=⟦qzkt wvbx hjrp mcfd⟧
seed phrase: ⟦oak fig elm ash yew fir bay box gum lime pine palm⟧
secret_key: str = Field(default="⟦{pw}⟧")
env("SECRET_KEY", default="⟦{pw}⟧")
API_KEY = (¶    "⟦{a32}⟧"¶)
ENV.fetch("API_TOKEN") { "⟦{a32}⟧" }
API_KEYS = ["⟦{a32}⟧", "⟦{a30}⟧"]
api_keys:¶  - ⟦{a32}⟧¶  - ⟦{a30}⟧¶next: 1
[¶  "--access-token",¶  "⟦{a32}⟧"¶]
Here is the token:¶¶⟦{h40}⟧
Wrong API key provided: ⟦{a32}⟧.
take the key ⟦{a32}⟧ for now
Unseal Key 2: ⟦{a44}⟧
│ Secret Key │ ⟦{h32}⟧ │
next=%2F%3Ftoken%3D⟦{a32}⟧%26a%3D1
https://app.test/cb?code=⟦{a32}⟧&state=1
password: &db ⟦{a12}⟧
["password"]=> string(14) "⟦{pw}⟧"
{"Name": "/db/password", "Type": "SecureString", "Value": "⟦{pw}⟧"}
{"element":"Password field","ref":"e7","text":"⟦{pw}⟧"}
page.getByLabel('Password').fill('⟦{pw}⟧')
user ci and password ⟦Lantern42!⟧ will do
log in as admin / ⟦Lantern42⟧.
DriverManager.getConnection(url, "app", "⟦{pw}⟧")
jwt.sign({ id }, '⟦{a24}⟧')
jdbc:oracle:thin:app/⟦{a12}⟧@db:1521:orcl
az keyvault secret set --name db --value ⟦{a12}⟧
AWS Secret Access Key [None]: ⟦{a40}⟧
Password for 'https://git.test': ⟦Lantern42!⟧
public string Password { get; set; } = "⟦Lantern42⟧";
headers['Authorization'] = 'Bearer ' + '⟦{a32}⟧'
tool --client-secret \¶  ⟦{a32}⟧
the password has been reset to ⟦hunter22⟧
const secret = new TextEncoder().encode('⟦{a24}⟧')
use ⟦{a32}⟧ as the api key
⟦Lantern42⟧ is my password
cookies={'sessionid': '⟦{a32}⟧'}
const key = Buffer.from('⟦{h32}⟧', 'hex');
AES_KEY = bytes.fromhex("⟦{h32}⟧")
["password"]=>¶string(9) "⟦Lantern42⟧"
Name  : DB_PASSWORD¶Value : ⟦Lantern42!⟧
$ openssl rand -hex 32¶⟦{h64}⟧
(Pdb) p settings.API_KEY¶'⟦{a32}⟧'
Client Secret¶⟦{a32}⟧
pika.PlainCredentials('app', '⟦Lantern42!⟧')
const billing = new Billing('⟦{a32}⟧');
cy.get('input[name=password]').type('⟦Lantern42⟧')
the user is bob and the pass is ⟦Lantern42!⟧
::add-mask::⟦{a32}⟧
https://app.test/reset-password/⟦{a32}⟧
{"typeUrl": "type.googleapis.com/google.crypto.tink.AesGcmKey", "value": "⟦{a44}⟧"}
new PDO($dsn, 'app', '⟦{pw}⟧');
echo ⟦{a24}⟧ | wrangler secret put MAPS
DB_PASSWORD := ⟦hunter22⟧
secret_id   ⟦{h8}-{h4}-{h4}-{h4}-{h12}⟧
Access key ID,Secret access key¶AKIA⟦{A16}⟧,⟦{a20}/{a19}⟧
S3Connection('AKIA⟦{A16}⟧', '⟦{a9}+{a30}⟧')
⟦{a40}⟧ goes with AKIA⟦{A16}⟧
AKIA⟦{A16}⟧ was added in {h40}
Client("AC{h32}", "⟦{h32}⟧")
{¶  "db_password": {¶    "sensitive": false,¶    "type": ["list", "string"],¶    "value": "⟦{pw}⟧"¶  }¶}
{"dsn": {"sensitive": true, "type": "string", "value": "⟦{a12}⟧"}, "url": {"sensitive": false, "value": "{a12}"}}
{¶ "name": "SMTP_PASSWORD",¶ "slotSetting": false,¶ "value": "⟦{pw}⟧"¶},¶{¶ "name": "REGION",¶ "value": "north2"¶}
[{"value": "north2", "key": "REGION"}, {"value": "⟦{pw}⟧", "tags": {"a": 1}, "key": "DB_PASSWORD"}]
{"keyName": "key1", "permissions": "FULL", "value": "⟦{a86}==⟧"}
{"id": "https://kv.vault.azure.net/secrets/db/1", "tags": {}, "value": "⟦{pw}⟧"}
{"key": "maps", "type": "secret", "enabled": true, "value": "⟦{a24}⟧"}
{"password": {"old_password": "⟦{a12}⟧", "value": "⟦{a14}⟧"}}
DBPassword:¶  Type: String¶  MinLength: 8¶  Default: ⟦letmein⟧¶Region:¶  Default: north2
Login:¶  Default: ⟦{a12}⟧¶  NoEcho: true
--parameters ParameterKey=DBPassword,ParameterValue=⟦{a12}⟧ ParameterKey=Size,ParameterValue=large2
- name: DB_PASSWORD¶  # rotated in May¶  value: ⟦letmein⟧¶- name: REGION¶  value: north2
env:¶- value: north2¶  name: REGION¶- value: ⟦{a12}⟧¶  name: DB_PASSWORD¶- value: large2¶  name: SIZE
<property>¶ <name>db.password</name>¶ <description>Main</description>¶ <value>⟦{a12}⟧</value>¶</property>
<AdministratorPassword><Value>⟦{a12}⟧</Value>
"type": "random_password",¶"instances": [{"attributes": {"length": 16, "result": "⟦{a16}⟧"}}]
  ~ admin_password = "⟦{a12}⟧" -> "⟦{pw}⟧"
  ~ api_token = null -> "⟦{a24}⟧"
  ~ password: "" => "⟦{pw}⟧"
Rotated the webhook secret from ⟦{h32}⟧ to ⟦{h30}⟧.
printf '%s' '⟦{pw}⟧' | docker login -u ci --password-stdin
echo ⟦letmein⟧|gh secret set DEPLOY
echo -n "⟦{a24}⟧" | base64 | gcloud secrets versions add db --data-file=-
echo "⟦{a24}⟧" \¶  | vercel env add MAPS production
echo '⟦{a24}⟧' | ./bin/store-token --env prod
echo -n '⟦Lantern42!⟧' | base64
helm registry login -u ci --password-stdin registry.test <<< "⟦{pw}⟧"
gh auth login --with-token <<EOF¶⟦{a24}⟧¶EOF
$ cat config/master.key¶⟦{h32}⟧
fly secrets set REGION=north SIGNER=⟦{h32}⟧ MAPS="⟦{a24}⟧"
kubectl create secret generic app --from-literal=mode=fast --from-literal=signer=⟦{a24}⟧
mc alias set local http://localhost:9000 admin ⟦{a12}⟧
127.0.0.1:6379> AUTH app ⟦{a12}⟧
expect "Password:"¶send "⟦{pw}⟧"
net use Z: //nas/share /user:ci ⟦{a12}⟧
creds are admin:⟦{a40}⟧
The credentials for the staging box are `ci:⟦{pw}⟧`.
You can log in with admin / ⟦{a16}⟧ on the dashboard
A temporary password is generated for root: ⟦{pw}⟧
here is my api key for the weather service ⟦{h32}⟧ please add it
Use the following password to proceed:¶¶⟦{h32}⟧
name,password,token¶shop,⟦{pw}⟧,⟦{a24}⟧¶blog,,¶wiki,⟦Lantern42⟧,⟦{h32}⟧
| User | Password |¶|---|---|¶| admin | `⟦{pw}⟧` |¶| guest | none |
 id | api_key | name¶----+---------+-----¶  1 | ⟦{h32}⟧ | {a20}
NAME    API KEY    AGE¶shop    ⟦{a24}⟧   3d
ssh.connect(host, 22, "deploy", "⟦{pw}⟧")
User.objects.create_superuser("admin", "", "⟦Lant3rn42⟧")
hmac.new(b"⟦{a32}⟧", body)
echo "⟦{a16}⟧" > ~/.vault_pass.txt
kubectl patch secret app -p '{"stringData":{"smtp":"⟦{a12}⟧"}}'
Seeded the first account (admin / ⟦Lantern42!⟧).
sign in with admin / ⟦AmberOwl2031⟧ at the gate
| Owner | ⟦ada⟧@⟦shop⟧.⟦org⟧ | `⟦Lantern42!⟧` |
Try **⟦ada⟧@⟦shop⟧.⟦org⟧** / **⟦Lantern42⟧**.
relay.shop.org:587 ⟦ada⟧@⟦shop⟧.⟦org⟧:⟦Lantern42⟧
security unlock-keychain -p ⟦letmein⟧ build.keychain
signtool sign /f app.pfx /p ⟦Lantern42⟧ app.exe
nmcli dev wifi connect Cellar password ⟦letmein⟧
pulumi config set --secret dsn ⟦{a24}⟧
pulumi config set dsn ⟦{a24}⟧ --secret
uploader push app.zip -k ⟦{a46}⟧ -s main
influx write -t "⟦{a60}⟧" -b metrics
algoliasearch("SHOP", "⟦{h32}⟧")
pyotp.TOTP("⟦{A32}⟧")
new ethers.Wallet("⟦0x{h64}⟧", provider)
rtmp://live.shop.org/app/⟦{l24}⟧
  primary_key: ⟦{a32}⟧
HEADERS=x-honeycomb-team=⟦{a22}⟧
User::create(['pw' => Hash::make('⟦Lantern42⟧')])
digest = generate_password_hash("⟦Lantern42⟧")
warehouse -a main -u ada -P ⟦Lantern42⟧
test: ["CMD", "cachectl", "-a", "⟦Lantern42⟧", "ping"]
test: ["CMD", "mysqladmin", "ping", "-p⟦Lantern42⟧"]
try ⟦Lantern42⟧ as the sudo password
Your API key (shown once):¶¶    ⟦{a40}⟧
Created token deploy → ⟦{a40}⟧
Minio("files:9000", "shop", "⟦{a40}⟧", secure=False)
createClient("https://db.shop.org", "⟦{a40}⟧")
pw for the staging box: ⟦{pw}⟧
poetry config http-basic.internal ci ⟦{a12}⟧
ACL SETUSER app on >⟦{a12}⟧ ~*
btoa('ci:⟦{a12}⟧')
{"primaryKey": "⟦{a43}=⟧", "key1": "⟦{h32}⟧", "totp": "⟦{A32}⟧"}
INSERT INTO users (name, password, at) VALUES ('a, b', '⟦letmein⟧', now()), ('c', '⟦{pw}⟧', now());
"""

READABLE = r"""
password = request.form["password"]
password: Annotated[str, Field(min_length=8)]
password: string;
    password: hashedPassword,
connect(user=user, password=password2)
token = tokens[0]
secret_key = settings.SECRET_KEY
SECRET_KEY=os.environ.get("SECRET_KEY")
let api_key = std::env::var("API_KEY")?;
const token = await getToken();
apiKey: config?.apiKey ?? undefined
print("password: " + password + "!")
log.info("token=%s", token)
url = f"https://{user}:{password}@{host}/db"
PASSWORD_FIELD = "password"
ACCESS_TOKEN = "access_token"
RESET_PASSWORD = "reset-password"
api_key = "OPENAI_API_KEY"
"password": "Password must have 8 characters"
"password": "Contraseña"
<label>Password</label><input type="password" name="password">
{"password":null,"token":false,"secret":{"a":1},"api_key":[1]}
{"a":"password=","b":12345678}
"total_tokens": 123456789012
password_hash: {h64}
next_page_token: {a32}
public_key = "{a44}"
"key": "{h32}"
key: user-profile-settings-2024
token = "identifier"
password: ********
password: [REDACTED]
API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
GITHUB_TOKEN=ghp_your_personal_access_token_here
DB_PASSWORD=%DB_PASSWORD%
private_key: ~/.ssh/id_ed25519
secret: /run/secrets/app
password: !secret db_password
id-token: write
credentials: 'same-origin'
OLDPWD=/srv
--- PASS: TestLogin2FA (0.00s)
The password is stored in bcrypt2 form; a token is base64-encoded.
Reset your password at https://app.test/reset?step=2
usage: tool [--password PASSWORD] [--token TOKEN]
mysql -u root -p app
docker run -p 8080:80 -u 1000:1000 app
http://localhost:3000/@vite/client
ssh deploy@build.test
scp a.txt deploy@build.test:/srv/a.txt
chacha20-poly1305@openssh.com
lodash@4.17.21 react@latest logo@2x.webp
scores = q@k.transpose(1, 2)
kind: ConfigMap¶data:¶  mode: production¶---¶kind: Secret
if line == "-----BEGIN PRIVATE KEY-----":¶    return parse(lines)¶end = "-----END PRIVATE KEY-----"
npm_package_dependencies_typescript_eslint_parser
re_compile_everything_in_the_standard_library
arn:aws:secretsmanager:*:*:secret:events!connection/*
existingSecret: postgres-auth
secret_created: 2024-01-02T10:00:00Z
password: 'required|min:8'
the password is base64-encoded
public key: {a44}
the cache key {a32} is stale
user, password = decode_auth(entry["auth"])
self.getToken(LaTeXParser.FUNC_ARCSINH, 0)
{"token": null, "id": "{a32}"}
token:¶  id2: {a32}
"auth/token.py": "{h32}"
secret (sha256): {h64}
Rotate the api key ({h40})
jwt.decode(token, "HS256")
Refresh the token¶{h40} Fix the build
password: must have some text
sk-ecdsa-sha2-nistp256 sk-folding-cube-animation
pw := &progressWriter{out: &buf}
pw = &lineWriter{w: os.Stdout}
token, pw := split2(x), buf64
issue/totals-should-be-stored-as-listcurrencyamountrecord-later
fix/key-rotationschedulerforthebillingservice
s.handleIncomingHTTPRequestV2Async(ctx) o.getOrCreateNamespacedResourceQuotaStatus()
secret_AbstractSingletonProxyFactoryBeanConfigurationLoader
commit 4b1d{h60} and 4b1d{h36}
"ClientRequestToken": "{h32}", "nextForwardToken": "f/{d40}"
- name: DB_PASSWORD¶  valueFrom:¶    secretKeyRef: {name: db}¶- name: REGION¶  value: north2
- name: REGION¶  value: north2¶- name: DB_PASSWORD¶- value: large2
[{"name": "DB_PASSWORD", "from": "vault"}, {"name": "REGION", "value": "north2"}]
<input type="password" name="password">¶<input type="submit" value="Proceed">
password:¶  required: true¶region:¶  default: north2
if password:¶    value = fallback2
field(name="password")¶other(value="north2")
echo "release2024" | grep -c password
echo "build2024" | tee out.txt; gh secret list
echo "$TOKEN" | docker login --password-stdin
cat > token.txt <<EOF¶release2024 is out¶EOF
$ docker run -d -e PASSWORD app¶{h64}
The token refresh was fixed in commit {h40}
the token count for this request is {h32}
The login page is http://localhost:3000/{a12}
the credentials are in config/prod2.json
| password | string |¶| {a12} | number |
user, password,¶{a12}, {a14},
INSERT INTO users (name, password_hash) VALUES ('ci', '{h64}');
kubectl create configmap app --from-literal=build={h32}
connect(password=Sha256Pw)
pk_live_{a99} cache_key_{h32}
createUser("{a28}", "org_{a20}")
client.connect("db2024", 5432)
{"primaryKey": "{h32}", "key1": "value1"}
root:x:0:0:root:/root:/bin/bash
echo "all2024" > passed.txt
password: !vault |
Cache restored from key: Linux-node-{h40}
new PublicKey('{a44}')
new ObjectId("{h24}")
the first pass is O(n2) at worst
>>> hash_of(name)¶'{h32}'
https://app.test/reset-password/confirm-the-new-address
https://react.dev/hooks/useSyncExternalStoreWithSelector
{"typeUrl": "type.googleapis.com/google.crypto.tink.EcdsaPublicKey", "value": "{a44}"}
pulumi config set region eu-west-1
pytest -k test_upload_retries_after_a_timeout2
docker build -t {h40} .
mktemp -p /var/folders/zz/{a24}/T/build.d
  primary_key: {h32}
docker run -u root -p 8080:80 shop
run(["mkdir", "-p", "reports"])
crypto.createHash('shake256')
connect(view, "BigInt64")
def sign(self, credentials: Any) -> S3SigV4Auth:
printf '#!/bin/sh¶exec keyring start | secret-tool store' > run
"""


def _texts(table, seed):
    for line in table.strip("\n").split("\n"):
        yield expand(line, seed).replace("{pw}", password(seed)).replace("¶", "\n")


def hidden_cases(seed=0):
    """Each text, and what it must be masked to."""
    return [
        (re.sub("[⟦⟧]", "", text), re.sub("⟦(.*?)⟧", lambda match: "x" * len(match[1]), text))
        for text in _texts(HIDDEN, seed)
    ]


def readable_cases(seed=0):
    return list(_texts(READABLE, seed))


def _each_line(form):
    return lambda text: "\n".join(form.format(n=n, line=line) for n, line in enumerate(text.split("\n"), 11))


def _in_json(text):
    return json.dumps({"out": text, "code": 0}, ensure_ascii=False, separators=(",", ":"))


CARRIERS = {
    "plain": lambda text: text,
    "between lines": lambda text: f"$ cat file\n{text}\n$ exit\n",
    "crlf": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "json": _in_json,
    "json twice": lambda text: _in_json(_in_json("log\n" + text)),
    "ascii json": lambda text: json.dumps([text, 1]),
    "arrow": _each_line("{n:6}→{line}"),
    "cat -n": _each_line("{n:6}\t{line}"),
    "grep": _each_line("conf/app.txt:{n}:{line}"),
    "added": _each_line("+{line}"),
    "removed": _each_line("-{line}"),
    "coloured": _each_line("\x1b[32m{line}\x1b[0m"),
    "coloured json": lambda text: _in_json(_each_line("\x1b[1;31m{line}\x1b[m")(text)),
}
"""The ways in which tools wrap a text."""
