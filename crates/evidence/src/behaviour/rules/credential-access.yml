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
    att&ck: [T1552]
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
          api: VaultGetItem, api: PStoreCreateInstance]
      - command: cmdkey -list
      - command: vaultcmd -list*
      - command: rundll32 keymgr*
---
rule:
  meta:
    name: decrypt secrets protected by Windows
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1140]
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
      - command: '* sekurlsa::*'
      - command: rundll32 *comsvcs* *minidump*|*#*24*
      - command: procdump lsass*|-ma
      - command: rdrleakdiag -fullmemdmp
      - command: out-minidump|invoke-mimikatz|nanodump*|dumpert*
      - call:
        - and:
          - match: file change
          - string: /lsass[^\\]*\.(dmp|dump|zip)$/i
      - and:
        - match: registry change
        - string: /SilentProcessExit\\lsass/i
---
rule:
  meta:
    name: copy the database of local passwords
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1003.002]
    stemma/stated-by: [T1003.002]
  features:
    - or:
      - command: reg save|export hk*\sam|hk*\security
      - command: '* lsadump::sam*'
      - and:
        - string: /system32\\config\\sam($|[" ])/i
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
      - command: '* lsadump::secrets*|lsadump::lsa*'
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
    att&ck: [T1649]
  features:
    - or:
      - or: [api: PFXExportCertStore, api: PFXExportCertStoreEx, api: Export-PfxCertificate]
      - command: certutil -exportpfx
      - command: '* crypto::certificates*'
      - command: export-pfxcertificate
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
      - command: netsh wlan key=clear
      - and:
        - string: /NetworkManager/system-connections/i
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
      - or: [api: pcap_open_live, api: pcap_loop, api: pcap_next_ex, api: socket::AF_PACKET]
      - and: [api: WSAIoctl, number: 0x98000001 = SIO_RCVALL]
      - basic block:
        - and:
          - api: socket
          - number: 17 = AF_PACKET
          - number: 3 = SOCK_RAW
          - or: [number: 0x300, number: 8, api: htons]
      - call:
        - and:
          - api: socket
          - string: AF_PACKET
      - command: netsh trace start
      - command: pktmon start
      - command: tcpdump|tshark|dumpcap|windump -i|-w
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
---
rule:
  meta:
    name: copy the domain's password database
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1003.003]
    stemma/stated-by: [T1003.003]
  features:
    - or:
      - command: ntdsutil *ifm*|*create*
      - command: '* *\ntds.dit*'
      - and:
        - string: /\\ntds\.dit/i
        - not: [match: data call]
---
rule:
  meta:
    name: ask a domain controller for password hashes
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1003.006]
    stemma/stated-by: [T1003.006]
  features:
    - or:
      - command: '* lsadump::dcsync*'
      - command: invoke-dcsync|get-adreplaccount|secretsdump*
---
rule:
  meta:
    name: read cached domain credentials
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1003.005]
    stemma/stated-by: [T1003.005]
  features:
    - or:
      - command: '* lsadump::cache*'
      - and:
        - string: /\\SECURITY\\Cache\\NL\$/i
        - not: [match: registry change]
---
rule:
  meta:
    name: steal or forge Kerberos tickets
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1558]
    stemma/stated-by: [T1558]
  features:
    - or:
      - command: '* kerberoast|asreproast|kerberos::golden*|kerberos::list*|asktgt|asktgs|tgtdeleg'
      - command: invoke-kerberoast|get-domainspnticket
      - command: setspn -q
      - and:
        - string: /KerberosRequestorSecurityToken/i
        - not: [match: data call]
      - call:
        - and:
          - match: file change
          - string: /\.kirbi$/i
---
rule:
  meta:
    name: search files for passwords
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.001]
  features:
    - or:
      - command: findstr|select-string|grep *passw*|*cpassword* -*s*|-*r*|-path|-pattern
      - command: dir|get-childitem *passw*|*unattend*|*cred*
---
rule:
  meta:
    name: search the registry for passwords
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.002]
  features:
    - or:
      - command: reg query -f *pass*|*pwd*
      - command: reg query *putty\sessions*
      - string: /Winlogon\\DefaultPassword/i
---
rule:
  meta:
    name: read passwords in Group Policy files
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.006]
    stemma/stated-by: [T1552.006]
  features:
    - or:
      - command: get-gpppassword
      - command: '* *cpassword*'
      - and:
        - string: /\\SYSVOL\\.*\\Groups\.xml/i
        - not: [match: data call]
---
rule:
  meta:
    name: read a shell's history
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1552.003]
    stemma/stated-by: [T1552.003]
  features:
    - command: cat|type|get-content|grep *_history|*consolehost_history.txt
---
rule:
  meta:
    name: have Windows keep passwords in clear text
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1112]
  features:
    - and:
      - match: registry change
      - string: /\bUseLogonCredential\b/i
---
rule:
  meta:
    name: add a filter or provider that sees passwords
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1556]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\\Lsa\\Notification Packages|\\NetworkProvider\\(Order|ProviderPath)/i
      - command: '* misc::skeleton*'
      - and:
        - match: file change
        - string: /^/etc/pam\.d//i
---
rule:
  meta:
    name: show a prompt for a password
    namespace: credential-access
    scopes: {static: function, dynamic: call}
    att&ck: [T1056.002]
    stemma/stated-by: [T1056.002]
  features:
    - or:
      - or: [api: CredUIPromptForCredentials, api: CredUIPromptForWindowsCredentials]
      - and:
        - string: /\.PromptForCredential\(/i
        - not: [match: data call]
---
rule:
  meta:
    name: try passwords against many accounts
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1110]
    stemma/stated-by: [T1110, T1110.003]
  features:
    - or:
      - command: invoke-domainpasswordspray|hydra|medusa|hashcat *
      - command: kerbrute* passwordspray|bruteuser
      - command: '* brute|spray -password*'
---
rule:
  meta:
    name: answer name queries to catch logons
    namespace: credential-access
    scopes: {static: file, dynamic: call}
    att&ck: [T1557.001]
    stemma/stated-by: [T1557.001]
  features:
    - or:
      - command: invoke-inveigh*|inveigh|ntlmrelayx*
      - command: responder* -i
