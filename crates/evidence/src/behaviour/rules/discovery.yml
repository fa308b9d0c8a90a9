# Windows calls FindFirstFile on single paths for its own ends, so a run must show a wildcard.
rule:
  meta:
    name: list files
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1083]
    stemma/tasks: [enumFiles]
  features:
    - or:
      - or: [api: FindNextFile, api: _findnext, api: _wfindnext64, api: readdir, api: readdir64, api: scandir,
          api: scandir64, api: getdents, api: getdents64, api: fts_read, api: nftw, api: glob,
          api: System.IO.Directory::GetFiles, api: System.IO.Directory::EnumerateFiles,
          api: System.IO.DirectoryInfo::GetFiles, api: os::ReadDir, api: io/ioutil::ReadDir, api: os.File::ReadDir,
          api: os.File::Readdir, api: os.File::Readdirnames, api: path/filepath::Glob, api: path/filepath::Walk,
          api: java.io.File::list, api: java.nio.file.Files::list, api: java.nio.file.Files::walk,
          api: java.nio.file.Files::walkFileTree, api: java.nio.file.Files::newDirectoryStream,
          api: path/filepath::WalkDir, api: std::fs::read_dir, api: java.io.File::listFiles, api: Get-ChildItem,
          api: listdir, api: readdirSync, api: os::scandir, api: os::walk, api: iterdir, api: rglob]
      - instruction:
        - or: [api: FindFirstFile, api: FindFirstFileEx, api: NtQueryDirectoryFile, api: ZwQueryDirectoryFile]
      - and:
        - or: [api: FindFirstFile, api: FindFirstFileEx]
        - substring: '*'
      - command: dir|tree|get-childitem
      - command: ls -*
      - command: find -name|-iname|-type|-perm
      - command: where -r
---
rule:
  meta:
    name: walk through a folder tree
    namespace: discovery
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1083]
    stemma/tasks: [enumFiles]
  features:
    - or:
      - and: [match: list files, characteristic: recursive call]
      - or: [api: fts_read, api: nftw, api: path/filepath::Walk, api: path/filepath::WalkDir]
      - or: [api: os::walk, api: rglob]
---
rule:
  meta:
    name: check that a file exists or read its size
    namespace: discovery
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1083]
  features:
    - or:
      - or: [api: GetFileAttributes, api: GetFileAttributesEx, api: PathFileExists, api: GetFileSize,
          api: GetFileSizeEx, api: GetFileVersionInfo, api: SearchPath, api: _waccess, api: _wstat64, api: faccessat,
          api: java.nio.file.Files::exists, api: euidaccess, api: System.IO.File::Exists, api: os::Stat, api: os::Lstat,
          api: std::fs::metadata, api: System.IO.Directory::Exists, api: java.io.File::exists, api: Test-Path,
          api: FileExists, api: path::exists, api: path::isfile, api: path::getsize]
      - and:
        - api: access
        - not: [match: script]
---
rule:
  meta:
    name: locate system and user folders
    namespace: discovery
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1083]
  features:
    - or: [api: GetTempPath, api: GetWindowsDirectory, api: GetSystemDirectory, api: GetSystemWindowsDirectory,
        api: SHGetFolderPath, api: SHGetKnownFolderPath, api: SHGetSpecialFolderPath, api: SHGetSpecialFolderLocation,
        api: GetUserProfileDirectory, api: System.Environment::GetFolderPath, api: System.IO.Path::GetTempPath,
        api: os::UserHomeDir, api: os::UserCacheDir, api: os::UserConfigDir, api: os::TempDir, api: std::env::temp_dir,
        api: tempfile::gettempdir, api: path::expanduser]
---
rule:
  meta:
    name: list drives and volumes
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1680, T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - api: GetLogicalDrives
      - api: GetLogicalDriveStrings
      - api: FindFirstVolume
      - api: GetDriveType
      - api: getmntent
      - api: getmntent_r
      - api: System.IO.DriveInfo::GetDrives
      - api: System.IO.Directory::GetLogicalDrives
      - string: /proc/partitions
      - api: psutil::disk_partitions
      - command: wmic logicaldisk|diskdrive|volume
      - command: fsutil fsinfo
      - command: get-psdrive|get-volume|lsblk|df
---
rule:
  meta:
    name: read a disk's size or serial number
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1680, T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - api: GetDiskFreeSpace
      - api: GetDiskFreeSpaceEx
      - api: GetVolumeInformation
      - api: statvfs
      - api: statvfs64
      - basic block:
        - and:
          - api: DeviceIoControl
          - or: [number: 0x70000, number: 0x700A0, number: 0x7405C, number: 0x2D1400]
---
rule:
  meta:
    name: read the computer's name
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - api: GetComputerName
      - api: GetComputerNameEx
      - api: gethostname
      - property/read: System.Environment::MachineName
      - api: System.Net.Dns::GetHostName
      - api: os::Hostname
      - string: /etc/hostname
      - api: platform::node
      - command: hostname
---
rule:
  meta:
    name: read the system's version
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - or: [api: GetVersion, api: GetVersionEx, api: RtlGetVersion, api: RtlGetNtVersionNumbers,
          api: VerifyVersionInfo, api: GetProductInfo, api: uname, property/read: System.Environment::OSVersion,
          api: platform::platform, api: platform::version, api: platform::release]
      - and:
        - or:
          - string: /^/etc/(os-release|lsb-release|redhat-release)|^/proc/version|\buname -[amrs]/
          - string: /\bsysteminfo(\.exe|$| *[>&|/])/i
        - not: [match: data call]
      - command: systeminfo|ver|get-computerinfo|get-hotfix|lsb_release|sw_vers
      - command: uname -*
      - command: wmic os|qfe|computersystem|bios|baseboard
      - command: get-wmiobject win32_operatingsystem|win32_computersystem|win32_bios
---
# Windows's own libraries make these calls in most runs.
rule:
  meta:
    name: read processor and memory details
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - instruction:
        - or: [api: GetSystemInfo, api: GetNativeSystemInfo, api: GlobalMemoryStatus, api: GlobalMemoryStatusEx,
            api: GetLogicalProcessorInformation, api: GetLogicalProcessorInformationEx, api: sysinfo, api: get_nprocs,
            property/read: System.Environment::ProcessorCount]
      - string: /^/proc/(cpuinfo|meminfo)/
      - string: /\\System\\CentralProcessor\\|Win32_Processor/i
      - or: [api: os::cpu_count, api: psutil::virtual_memory, api: psutil::cpu_count]
      - command: lscpu|nproc
      - command: wmic cpu|memorychip
---
rule:
  meta:
    name: read environment variables
    namespace: discovery
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1082]
  features:
    - or: [api: GetEnvironmentVariable, api: GetEnvironmentStrings, api: ExpandEnvironmentStrings, api: getenv,
        api: _wgetenv, api: secure_getenv, api: System.Environment::GetEnvironmentVariable, api: os::Getenv,
        api: os::LookupEnv, api: os::Environ, api: os::ExpandEnv, api: std::env::var,
        api: java.lang.System::getenv]
---
rule:
  meta:
    name: read the machine's unique id
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1082]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - string: /(^|\\)MachineGuid$/i
      - string: /^/(etc|var/lib/dbus)/machine-id|/dmi/id/product_uuid/
---
rule:
  meta:
    name: find out which user it runs as
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1033]
    stemma/tasks: [gatherSysInfo]
    stemma/stated-by: [T1033]
  features:
    - or:
      - or: [api: GetUserName, api: GetUserNameEx, api: getlogin, api: getlogin_r,
          property/read: System.Environment::UserName, api: System.Security.Principal.WindowsIdentity::GetCurrent,
          api: os/user::Current, api: getpass::getuser]
      - instruction:
        - or: [api: getuid, api: geteuid]
      - and:
        - string: /\bwhoami(\.exe|$| +[/>&|])/i
        - not: [match: data call]
      - command: whoami|id|logname
      - command: echo %username%|$env:username
---
rule:
  meta:
    name: list who is logged on
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1033]
    stemma/tasks: [enumUsers]
  features:
    - or:
      - or: [api: WTSEnumerateSessions, api: NetWkstaUserEnum, api: NetSessionEnum, api: LsaEnumerateLogonSessions,
          api: getutent, api: getutxent]
      - command: query user|session
      - command: quser|qwinsta|who|get-netloggedon|get-netsession|invoke-userhunter|psloggedon*
---
rule:
  meta:
    name: look up user accounts
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1087]
    stemma/tasks: [enumUsers]
  features:
    - or:
      - or: [api: NetUserEnum, api: NetUserGetInfo, api: NetQueryDisplayInformation, api: SamEnumerateUsersInDomain,
          api: getpwent, api: getpwent_r, api: Get-LocalUser, api: Get-ADUser]
      - instruction:
        - or: [api: LookupAccountName, api: LookupAccountSid]
      - command: net user|users !-add !-del* !-active*
      - command: wmic useraccount !set !call
      - command: get-localuser|get-aduser|get-domainuser|get-netuser
      - command: dsquery user
      - command: cat /etc/passwd
      - command: getent passwd
      - command: get-wmiobject win32_useraccount
---
rule:
  meta:
    name: look up groups and their members
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1069]
    stemma/tasks: [enumUsers]
    stemma/stated-by: [T1069]
  features:
    - or:
      - or: [api: NetLocalGroupEnum, api: NetLocalGroupGetMembers, api: NetGroupEnum, api: NetGroupGetUsers,
          api: NetUserGetGroups, api: NetUserGetLocalGroups, api: getgrent, api: getgrouplist, api: Get-ADGroupMember]
      - command: net group|localgroup !-add !-del*
      - command: whoami -groups
      - command: get-localgroup*|get-adgroup*|get-adprincipalgroupmembership|get-domaingroup*|get-netgroup*|get-netlocalgroup*
      - command: dsquery|dsget|wmic|getent group
      - command: get-wmiobject win32_group*
---
rule:
  meta:
    name: check whether it has administrator rights
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1033]
  features:
    - or:
      - or: [api: IsUserAnAdmin, api: System.Security.Principal.WindowsPrincipal::IsInRole, api: IsUserAdmin]
      - and: [api: CheckTokenMembership, number: 0x220 = DOMAIN_ALIAS_RID_ADMINS]
      - basic block:
        - and: [api: GetTokenInformation, number: 20 = TokenElevation]
---
rule:
  meta:
    name: list running processes
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1057]
    stemma/tasks: [procEnum]
    stemma/stated-by: [T1057]
  features:
    - or:
      - or: [api: Process32First, api: Process32Next, api: EnumProcesses, api: K32EnumProcesses,
          api: WTSEnumerateProcesses, api: procps_pids_reap, api: procps_pids_get, api: readproc,
          api: System.Diagnostics.Process::GetProcesses, api: System.Diagnostics.Process::GetProcessesByName,
          api: Get-Process, api: psutil::process_iter, api: psutil::pids]
      - basic block:
        - and:
          - or: [api: NtQuerySystemInformation, api: ZwQuerySystemInformation]
          - number: 5 = SystemProcessInformation
      - call:
        - and: [api: NtQuerySystemInformation, number: 5]
      - and:
        - or: [api: opendir, api: scandir, api: openat]
        - string: /^/proc/?$/
      - command: tasklist|qprocess|get-process|pslist*|pgrep|ps
      - command: wmic process get|list
      - and:
        - string: /from Win32_Process\b/i
        - not: [match: data call]
---
rule:
  meta:
    name: inspect another process's modules or threads
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1057]
    stemma/stated-by: [C0064]
  features:
    - or:
      - or: [api: Module32First, api: Thread32First, api: EnumProcessModules, api: EnumProcessModulesEx,
          api: K32EnumProcessModules, api: QueryFullProcessImageName, api: GetProcessImageFileName]
      - string: /^/proc/(%[dus]|%l[du]|\d+)/(maps|cmdline|exe|stat|status|comm)$/
---
rule:
  meta:
    name: look up services
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1007]
    stemma/tasks: [serviceEnum]
    stemma/stated-by: [T1007]
  features:
    - or:
      - or: [api: EnumServicesStatus, api: EnumServicesStatusEx, api: EnumDependentServices, api: QueryServiceStatus,
          api: QueryServiceStatusEx, api: QueryServiceConfig, api: System.ServiceProcess.ServiceController::GetServices,
          api: Get-Service]
      - command: sc query|queryex|qc
      - command: tasklist -svc
      - command: get-service
      - command: wmic service get|list
      - command: systemctl list-unit*
      - command: get-wmiobject win32_service
---
rule:
  meta:
    name: list installed software
    namespace: discovery
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1518]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - and:
        - string: /\\CurrentVersion\\Uninstall\\?$/i
        - or: [api: RegEnumKey, api: RegEnumKeyEx, api: NtEnumerateKey,
            api: Microsoft.Win32.RegistryKey::GetSubKeyNames]
      - or: [api: MsiEnumProducts, api: MsiEnumProductsEx]
      - command: wmic product
      - command: dpkg -l
      - command: rpm -qa
      - command: get-package|get-appxpackage
      - command: reg query *\uninstall*|*version
      - and:
        - string: /from Win32_Product\b/i
        - not: [match: data call]
---
rule:
  meta:
    name: look for security software
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1518.001]
    stemma/stated-by: [T1518.001]
  features:
    - or:
      - string: /\bAntiVirusProduct\b|root\\+SecurityCenter/i
      - 2 or more:
        - string: /\bmsmpeng/i
        - string: /\bavp\.exe/i
        - string: /\bekrn\b/i
        - string: /\bavastsvc|\bavastui/i
        - string: /\bbdagent/i
        - string: /\bmcshield/i
        - string: /\b360tray/i
        - string: /\bccsvchst/i
        - string: /\bcsfalcon/i
      - command: get-mpcomputerstatus|get-mppreference
      - command: netsh firewall|advfirewall show
      - command: get-netfirewall*
      - command: findstr|find *defender*|*virus*|*sysmon*
---
# In a run, Windows's own libraries read the registry in every process.
rule:
  meta:
    name: read registry values
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1012]
    stemma/stated-by: [T1012, C0036.005, C0036.006]
  features:
    - or:
      - instruction:
        - or: [api: RegQueryValue, api: RegQueryValueEx, api: RegGetValue, api: RegEnumValue, api: RegEnumKey,
            api: RegEnumKeyEx, api: SHGetValue, api: NtQueryValueKey, api: ZwQueryValueKey,
            api: Microsoft.Win32.RegistryKey::GetValue, api: Microsoft.Win32.Registry::GetValue, api: RegRead,
            api: Get-ItemProperty]
      - instruction:
        - or: [api: winreg::QueryValueEx, api: winreg::EnumValue, api: winreg::EnumKey]
      - command: reg query|export
      - command: get-itemproperty* hk*
---
rule:
  meta:
    name: look at other programs' windows
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1010]
    stemma/stated-by: [T1010, E1010]
  features:
    - or:
      - or: [api: EnumWindows, api: EnumDesktopWindows, api: FindWindow, api: FindWindowEx, api: XQueryTree]
      - and: [api: GetForegroundWindow, api: GetWindowText]
---
rule:
  meta:
    name: read the network configuration
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1016]
    stemma/tasks: [gatherSysInfo]
    stemma/stated-by: [T1016]
  features:
    - or:
      - or:
        - api: GetAdaptersInfo
        - api: GetAdaptersAddresses
        - api: GetNetworkParams
        - api: GetIfTable
        - api: GetIpAddrTable
        - api: GetIpForwardTable
        - api: NetWkstaGetInfo
        - api: NetGetJoinInformation
        - api: WinHttpGetIEProxyConfigForCurrentUser
        - api: getifaddrs
        - api: if_nameindex
        - api: System.Net.NetworkInformation.NetworkInterface::GetAllNetworkInterfaces
        - api: net::Interfaces
        - string: SIOCGIFCONF
        - string: SIOCGIFHWADDR
        - api: psutil::net_if_addrs
        - api: uuid::getnode
      - basic block:
        - and:
          - api: ioctl
          - or: [number: 0x8912 = SIOCGIFCONF, number: 0x8915 = SIOCGIFADDR, number: 0x8927 = SIOCGIFHWADDR]
      - command: ipconfig !-flushdns !-release !-renew
      - command: ifconfig|getmac|get-netipconfiguration|get-netipaddress|get-netadapter
      - command: route print
      - command: nbtstat -n|-c
      - command: netsh interface show
      - command: net config
      - command: ip a|addr|route|link !add !del !set
      - and:
        - string: /^/proc/net/(route|dev)$/i
        - not: [match: data call]
---
rule:
  meta:
    name: check for an internet connection
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1016.001]
  features:
    - or: [api: InternetGetConnectedState, api: InternetGetConnectedStateEx, api: InternetCheckConnection,
        api: InternetAttemptConnect]
---
rule:
  meta:
    name: ask a web service for its public address
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1016]
    stemma/tasks: [gatherSysInfo]
  features:
    - string: /api\.ipify\.org|icanhazip\.com|ifconfig\.me|checkip\.(amazonaws|dyndns)|ipinfo\.io|ip-api\.com|myexternalip\.com|ip-addr\.es/i
---
rule:
  meta:
    name: list network connections
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1049]
    stemma/stated-by: [T1049]
  features:
    - or:
      - or: [api: GetTcpTable, api: GetExtendedTcpTable, api: GetUdpTable, api: GetExtendedUdpTable, api: NetUseEnum,
          api: psutil::net_connections]
      - command: netstat|get-nettcpconnection
      - command: net session|sessions
      - command: ss -*
      - command: lsof -i
      - and:
        - string: /^/proc/net/(tcp|udp)6?$/i
        - not: [match: data call]
---
rule:
  meta:
    name: look for other machines
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1018]
    stemma/tasks: [sysEnum]
    stemma/stated-by: [T1018]
  features:
    - or:
      - or: [api: NetServerEnum, api: GetIpNetTable, api: GetIpNetTable2, api: SendARP, api: Get-ADComputer]
      - command: net view
      - command: arp -a
      - command: nltest -dclist|-dsgetdc
      - command: net group *computers|*controllers
      - command: dsquery computer|server
      - command: get-adcomputer|get-domaincomputer|get-netcomputer|get-addomaincontroller|get-domaincontroller|nbtscan*
      - and:
        - string: /^/proc/net/arp|objectC(lass|ategory)=computer/i
        - not: [match: data call]
---
rule:
  meta:
    name: ping other machines
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1018]
    stemma/tasks: [sysEnum]
    stemma/stated-by: [C0014.002]
  features:
    - or:
      - api: IcmpSendEcho
      - api: IcmpSendEcho2
      - api: Icmp6SendEcho2
      - api: System.Net.NetworkInformation.Ping::Send
      - call:
        - and:
          - api: socket
          - string: IPPROTO_ICMP
      - command: ping|test-connection *.* !127.0.0.1
---
rule:
  meta:
    name: scan for open ports
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1046]
    stemma/tasks: [sysEnum]
    stemma/stated-by: [T1046]
  features:
    - or:
      - command: nmap|masscan|zmap|pnscan -p*|-s*
      - command: invoke-portscan|advanced_port_scanner*|advanced_ip_scanner*
      - command: nc -z|-zv|-vz
      - command: test-netconnection -port
---
rule:
  meta:
    name: list network shares
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1135]
    stemma/tasks: [sysEnum]
    stemma/stated-by: [T1135]
  features:
    - or:
      - or: [api: NetShareEnum, api: WNetEnumResource, api: Get-SmbShare]
      - command: net share !*=* !-del*
      - command: net view \\*
      - command: get-smbshare|invoke-sharefinder|find-domainshare|get-netshare
      - command: wmic share
      - command: showmount -e
      - command: smbclient -l
---
rule:
  meta:
    name: look up the domain's controllers and trusts
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1482]
    stemma/tasks: [sysEnum]
    stemma/stated-by: [T1482]
  features:
    - or:
      - or: [api: DsEnumerateDomainTrusts, api: LsaEnumerateTrustedDomains, api: LsaEnumerateTrustedDomainsEx,
          api: Get-ADTrust]
      - command: nltest -domain_trusts|-trusted_domains|-all_trusts
      - command: get-adtrust|get-domaintrust*|get-netdomaintrust|get-foresttrust|get-netforesttrust
      - command: adfind trustdmp
      - and:
        - string: /objectClass=trustedDomain|GetAllTrustRelationships/i
        - not: [match: data call]
---
rule:
  meta:
    name: search a directory service
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1087.002]
    stemma/tasks: [enumUsers, sysEnum]
  features:
    - or:
      - or: [api: ldap_search_s, api: ldap_search_ext_s, api: ADsOpenObject, api: ADsGetObject,
          api: System.DirectoryServices.DirectorySearcher::FindAll]
      - command: adfind|ldapsearch|ldifde|csvde -*
      - command: sharphound|invoke-bloodhound
      - command: net user|users -domain !-add !-del*
      - and:
        - string: /\[adsisearcher\]/i
        - not: [match: data call]
---
rule:
  meta:
    name: read the language or keyboard layout
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1614.001]
    stemma/tasks: [gatherSysInfo]
    stemma/stated-by: [T1614.001]
  features:
    - or:
      - api: GetKeyboardLayout
      - api: GetKeyboardLayoutList
      - api: GetKeyboardLayoutName
      - api: GetUserDefaultUILanguage
      - api: GetSystemDefaultUILanguage
      - api: GetUserDefaultLangID
      - api: GetSystemDefaultLangID
      - property/read: System.Globalization.CultureInfo::InstalledUICulture
      - api: locale::getdefaultlocale
      - command: get-winsystemlocale|get-culture|get-winuserlanguagelist
      - command: reg query *\nls\language*
---
# C runtimes call GetLocaleInfo as they start.
rule:
  meta:
    name: read the region settings
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1614]
    stemma/tasks: [gatherSysInfo]
  features:
    - or:
      - api: GetUserGeoID
      - api: GetGeoInfo
      - property/read: System.Globalization.RegionInfo::CurrentRegion
      - instruction:
        - or: [api: GetLocaleInfo, api: GetLocaleInfoEx]
---
rule:
  meta:
    name: list attached devices
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1120]
    stemma/stated-by: [T1120]
  features:
    - or:
      - or: [api: SetupDiEnumDeviceInfo, api: SetupDiEnumDeviceInterfaces, api: libusb_get_device_list]
      - string: /^/sys/bus/usb/devices/
      - command: get-pnpdevice|lsusb
      - command: get-wmiobject win32_pnpentity
---
rule:
  meta:
    name: list loaded drivers
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1652]
  features:
    - or:
      - api: EnumDeviceDrivers
      - api: K32EnumDeviceDrivers
      - string: /proc/modules
      - basic block:
        - and:
          - or: [api: NtQuerySystemInformation, api: ZwQuerySystemInformation]
          - number: 11 = SystemModuleInformation
      - command: driverquery|lsmod
---
rule:
  meta:
    name: read event logs
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1654]
  features:
    - or:
      - or: [api: ReadEventLog, api: EvtQuery, api: Get-WinEvent, api: Get-EventLog]
      - command: wevtutil qe|query-events|epl|el|enum-logs
      - command: get-winevent|get-eventlog
---
rule:
  meta:
    name: read the password policy
    namespace: discovery
    scopes: {static: function, dynamic: call}
    att&ck: [T1201]
    stemma/stated-by: [T1201]
  features:
    - or:
      - api: NetUserModalsGet
      - command: net accounts
      - command: get-addefaultdomainpasswordpolicy|get-domainpolicy*
      - command: chage -l
---
rule:
  meta:
    name: read Group Policy
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1615]
    stemma/stated-by: [T1615]
  features:
    - command: gpresult|get-gpo|get-gporeport|get-domaingpo*|get-netgpo*
---
rule:
  meta:
    name: ask for the time or its zone
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1124]
  features:
    - or:
      - command: net time
      - command: w32tm -tz|-query|-stripchart
      - command: tzutil -g
      - command: get-timezone
---
rule:
  meta:
    name: list virtual machines
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1673]
    stemma/stated-by: [T1673]
  features:
    - or:
      - command: get-vm
      - command: esxcli vm list
      - command: vim-cmd vmsvc/getallvms
      - command: virsh|vboxmanage list
---
rule:
  meta:
    name: list containers
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1613]
    stemma/stated-by: [T1613]
  features:
    - or:
      - command: docker|podman|crictl ps|images
      - command: kubectl get
---
rule:
  meta:
    name: list known Wi-Fi networks
    namespace: discovery
    scopes: {static: file, dynamic: call}
    att&ck: [T1016.002]
    stemma/stated-by: [T1016.002]
  features:
    - command: netsh wlan show
