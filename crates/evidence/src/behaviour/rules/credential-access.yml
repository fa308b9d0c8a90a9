rule:
  meta:
    name: look for passwords saved in browsers
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1555.003]
    stemma/tasks: [sendPwdInfo]
    stemma/stated-by: [T1555.003]
  features:
    - or:
      - string: /(^|[\\/])Login Data$|\blogins\.json|\bkey[34]\.db|\bsignons\.sqlite|IntelliForms\\Storage2/i
      - string: /password_value.* from logins|from moz_logins|^PK11SDR_Decrypt$/i
---
rule:
  meta:
    name: look for browser cookies
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1539]
    stemma/stated-by: [T1539]
  features:
    - string: /\bcookies\.sqlite|from moz_cookies|encrypted_value.* from cookies|User Data\\.*\\Cookies$/i
---
rule:
  meta:
    name: look for passwords of mail and file-transfer programs
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.001, T1552.002]
    stemma/tasks: [sendPwdInfo]
  features:
    - string: /\b(recentservers|sitemanager)\.xml|WinSCP 2\\+Sessions|\bwcx_ftp\.ini|\.purple[\\/]+accounts\.xml|(^|\\)(IMAP|POP3|SMTP) Password$/i
---
rule:
  meta:
    name: look for sessions of chat and game programs
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1528]
  features:
    - string: /discord\w*[\\/]+Local Storage|Telegram Desktop[\\/]+tdata|\bloginusers\.vdf/i
---
rule:
  meta:
    name: read the Windows credential store
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1555.004]
    stemma/stated-by: [T1555.004]
  features:
    - or:
      - or: [api: CredEnumerate, api: CredRead, api: CredReadDomainCredentials, api: VaultEnumerateItems,
          api: VaultGetItem]
      - and:
        - string: /cmdkey(\.exe)? +/list|vaultcmd(\.exe)? +/list/i
        - not: [match: data call]
---
rule:
  meta:
    name: decrypt secrets protected by Windows
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1555]
  features:
    - or: [api: CryptUnprotectData, api: System.Security.Cryptography.ProtectedData::Unprotect]
---
rule:
  meta:
    name: look for password managers' stores
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1555.005]
    stemma/stated-by: [T1555.005]
  features:
    - string: /\*\.kdbx|KeePass\.config\.xml|Bitwarden[\\/]+data\.json|\.local/share/keyrings/i
---
rule:
  meta:
    name: read the memory of LSASS
    namespace: credential-access
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1003.001]
    stemma/tasks: [sendPwdInfo]
    stemma/stated-by: [T1003.001]
  features:
    - or:
      - and:
        - string: /\blsass(\.exe)?$/i
        - or:
          - api: MiniDumpWriteDump
          - instruction:
            - or: [api: ReadProcessMemory, api: OpenProcess]
      - and:
        - string: /sekurlsa::|comsvcs(\.dll)?[ ,]+(MiniDump|#24)|procdump.* lsass/i
        - not: [match: data call]
---
rule:
  meta:
    name: copy the password databases of Windows
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1003.002, T1003.003]
    stemma/stated-by: [T1003.002, T1003.003]
  features:
    - and:
      - or:
        - string: /\bsave +(hklm|hkey_local_machine)\\(sam|security)\b|system32\\config\\sam$|lsadump::/i
        - string: /\\ntds\.dit|ntdsutil.* ifm/i
      - not: [match: data call]
---
rule:
  meta:
    name: read the secrets of the Local Security Authority
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1003.004]
    stemma/stated-by: [T1003.004]
  features:
    - or:
      - api: LsaRetrievePrivateData
      - api: LsaQuerySecret
      - string: /SECURITY\\Policy\\Secrets/i
---
rule:
  meta:
    name: read Unix password hashes
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1003.008]
    stemma/stated-by: [T1003.008]
  features:
    - or:
      - or: [api: getspent, api: getspnam, api: getspnam_r]
      - and:
        - string: /etc/shadow
        - or: [match: file read, api: openat]
      - and:
        - string: /\b(cat|cp) /etc/shadow/
        - not: [match: data call]
---
rule:
  meta:
    name: read SSH private keys
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.004]
    stemma/stated-by: [T1552.004]
  features:
    - string: /\.ssh[\\/]+id_(rsa|dsa|ecdsa|ed25519|\*)($|[^.\w])/
---
rule:
  meta:
    name: export certificates with their keys
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1552.004, T1649]
  features:
    - or: [api: PFXExportCertStore, api: PFXExportCertStoreEx, api: Export-PfxCertificate]
---
rule:
  meta:
    name: look for cloud credentials
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.001]
  features:
    - string: /\.aws[\\/]+credentials|gcloud[\\/]+credentials\.db|\.azure[\\/]+accessTokens|/meta-data/iam/security-credentials/i
---
rule:
  meta:
    name: read saved Wi-Fi keys
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1016.002, T1555]
  features:
    - or:
      - basic block:
        - and: [api: WlanGetProfile, number: 4 = WLAN_PROFILE_GET_PLAINTEXT_KEY]
      - and:
        - string: /wlan show profile.*key=clear|NetworkManager/system-connections/i
        - not: [match: data call]
---
rule:
  meta:
    name: capture network traffic
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1040]
    stemma/stated-by: [T1040]
  features:
    - or:
      - or: [api: pcap_open_live, api: pcap_loop, api: pcap_next_ex]
      - and: [api: WSAIoctl, number: 0x98000001 = SIO_RCVALL]
      - basic block:
        - and:
          - api: socket
          - number: 17 = AF_PACKET
          - number: 3 = SOCK_RAW
          - or: [number: 0x300, number: 8, api: htons]
      - call:
        - and: [api: socket, string: AF_PACKET]
---
rule:
  meta:
    name: guess database passwords
    namespace: credential-access
    scopes: {static: function, dynamic: process}
    att&ck: [T1110.001]
    stemma/tasks: [bruteForceSqlLogin]
  features:
    - and:
      - or: [api: SQLConnect, api: SQLDriverConnect, api: mysql_real_connect, api: PQconnectdb,
          api: System.Data.SqlClient.SqlConnection::Open]
      - or:
        - and:
          - characteristic: loop
          - string: /\b(uid|user id)=(sa|root)\b.*(pwd|password)=(%s|\{\d)/i
        - 2 or more: [string: '123456', string: password, string: admin, string: sa123, string: qwerty]
---
rule:
  meta:
    name: carry a list of common passwords
    namespace: credential-access
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1110.001]
  features:
    - 4 or more: [string: '123456', string: '12345678', string: admin123, string: qwerty, string: letmein,
        string: abc123, string: '111111', string: passw0rd, string: xc3511, string: vizxv, string: admin1234]
