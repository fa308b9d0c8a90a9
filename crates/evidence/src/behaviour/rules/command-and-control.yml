rule:
  meta:
    name: resolve host names
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0011.001]
  features:
    - or: [api: getaddrinfo, api: GetAddrInfoEx, api: gethostbyname, api: gethostbyname_r, api: DnsQuery_A,
        api: DnsQuery_W, api: DnsQuery_UTF8, api: DnsQueryEx, api: res_query, api: System.Net.Dns::GetHostAddresses,
        api: System.Net.Dns::GetHostEntry, api: net::LookupHost, api: net::LookupIP, api: net::LookupCNAME,
        api: net.Resolver::LookupHost, api: net.Resolver::LookupIP, api: net.Resolver::LookupIPAddr,
        api: std::net::ToSocketAddrs::to_socket_addrs, api: java.net.InetAddress::getByName]
---
rule:
  meta:
    name: open network connections
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0001.004, C0001.008]
  features:
    - or:
      - and:
        - api: connect
        - or:
          - api: socket
          - not: [match: script]
        - not:
          - or:
            - string: AF_UNIX
            - string: AF_NETLINK
      - or: [api: WSAConnect, api: ConnectEx, api: System.Net.Sockets.Socket::Connect,
          api: System.Net.Sockets.TcpClient::Connect, api: System.Net.Sockets.TcpClient::ctor, api: net::Dial,
          api: java.net.Socket::ctor, api: java.nio.channels.SocketChannel::connect,
          api: javax.net.SocketFactory::createSocket, api: javax.net.ssl.SSLSocketFactory::createSocket,
          api: net::DialTimeout, api: net::DialTCP, api: net::DialUDP, api: net.Dialer::Dial,
          api: net.Dialer::DialContext, api: crypto/tls::Dial, api: crypto/tls::DialWithDialer,
          api: std::net::TcpStream::connect, api: java.net.Socket::connect]
      - or: [api: WSAConnectByName, api: WSAConnectByList, api: socket::create_connection,
          api: asyncio::open_connection, api: paramiko::SSHClient]
---
rule:
  meta:
    name: send data through a socket
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0001.007]
  features:
    - or:
      - and:
        - or:
          - and:
            - api: send
            - or:
              - api: socket
              - not: [match: script]
          - api: sendto
          - api: sendmsg
          - api: WSASend
          - api: WSASendTo
          - api: System.Net.Sockets.Socket::Send
          - api: std::net::TcpStream::write
        - not:
          - string: AF_NETLINK
      - or: [api: WSASendMsg, api: sendall]
---
rule:
  meta:
    name: receive data from a socket
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/stated-by: [C0001.006]
  features:
    - and:
      - or: [api: recv, api: recvfrom, api: recvmsg, api: __recv_chk, api: WSARecv, api: WSARecvFrom,
          api: System.Net.Sockets.Socket::Receive, api: std::net::TcpStream::read]
      - not: [string: AF_NETLINK]
---
rule:
  meta:
    name: listen for connections
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/tasks: [openListenPort]
    stemma/stated-by: [C0001.005]
  features:
    - or:
      - and:
        - or:
          - api: listen
          - and: [api: accept, os: windows]
        - or:
          - api: socket
          - not: [match: script]
      - or: [api: WSAAccept, api: AcceptEx, api: HttpAddUrl, api: System.Net.Sockets.TcpListener::Start,
          api: System.Net.Sockets.Socket::Listen, api: System.Net.HttpListener::Start, api: net::Listen,
          api: net/http::ListenAndServe, api: net/http::ListenAndServeTLS, api: net/http.Server::ListenAndServe,
          api: net/http.Server::ListenAndServeTLS, api: net::ListenTCP, api: crypto/tls::Listen,
          api: std::net::TcpListener::bind, api: java.net.ServerSocket::accept]
      - or: [api: socket::create_server, api: asyncio::start_server, api: socketserver::TCPServer, api: serve_forever]
---
rule:
  meta:
    name: open raw sockets
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1095]
  features:
    - or:
      - basic block:
        - and:
          - or: [api: socket, api: WSASocket]
          - number: 2 = AF_INET
          - number: 3 = SOCK_RAW
          - or: [number: 1 = IPPROTO_ICMP, number: 6 = IPPROTO_TCP, number: 17 = IPPROTO_UDP, number: 255 = IPPROTO_RAW]
          - not:
            - or: [api: listen, api: fcntl, api: setsockopt]
      - call:
        - and:
          - api: socket
          - string: SOCK_RAW
          - or:
            - string: AF_INET
            - string: AF_INET6
      - and: [api: socket::SOCK_RAW, api: socket::AF_INET]
---
rule:
  meta:
    name: make HTTP requests
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1071.001]
    stemma/tasks: [usesHttp]
    stemma/stated-by: [T1071.001, C0002.003, C0002.004, C0002.012]
  features:
    - or:
      - or: [api: HttpOpenRequest, api: HttpSendRequest, api: HttpSendRequestEx, api: InternetOpenUrl,
          api: WinHttpOpenRequest, api: WinHttpSendRequest, api: curl_easy_perform, api: curl_multi_perform,
          api: System.Net.WebRequest::Create, api: System.Net.WebClient::ctor, api: System.Net.Http.HttpClient::ctor,
          api: net/http::Get, api: net/http::Post, api: net/http.Client::Do, api: net/http::Head,
          api: net/http::PostForm, api: net/http.Client::Get, api: net/http.Client::Head, api: net/http.Client::Post,
          api: net/http.Client::PostForm, api: java.net.URL::openConnection, api: Invoke-WebRequest,
          api: Invoke-RestMethod, api: urlopen, api: requests::get, api: requests::post, api: requests::put,
          api: requests::request, api: requests::Session, api: httpx::get, api: httpx::post, api: httpx::Client,
          api: aiohttp::ClientSession, api: HTTPConnection, api: HTTPSConnection, api: urllib3::PoolManager]
      - string: /^(GET|POST) \S+ HTTP/1\.|^ HTTP/(1\.[01]|%s)\r\n/
      - string: /MSXML2\.(Server)?XMLHTTP|WinHttp\.WinHttpRequest|Net\.WebClient\)/i
      - command: curl|wget * !--version !--help
      - command: invoke-webrequest
---
rule:
  meta:
    name: read an HTTP response
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    stemma/tasks: [usesHttp]
    stemma/stated-by: [C0002.017]
  features:
    - or: [api: InternetReadFile, api: InternetReadFileEx, api: WinHttpReadData, api: URLOpenBlockingStream,
        api: System.Net.WebClient::DownloadData, api: System.Net.WebClient::DownloadString,
        api: System.Net.WebResponse::GetResponseStream, api: DownloadString, api: DownloadData]
---
rule:
  meta:
    name: pose as a web browser
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1071.001]
    stemma/tasks: [usesHttp]
  features:
    - string: '/^(User-Agent: ?)?Mozilla/[45]\.0 \(/'
---
rule:
  meta:
    name: download a file
    namespace: command-and-control
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1105]
    stemma/tasks: [download]
    stemma/stated-by: [T1105, C0002.006, B0030.003]
  features:
    - or:
      - or: [api: URLDownloadToFile, api: URLDownloadToCacheFile, api: FtpGetFile,
          api: System.Net.WebClient::DownloadFile, api: DownloadFile, api: Start-BitsTransfer, api: urlretrieve]
      - and: [match: read an HTTP response, match: file change]
      - command: wget *://*
      - command: curl -o|-*o|-output|-remote-name
      - command: tftp -g|get
      - command: invoke-webrequest -outfile
      - and:
        - string: /\.DownloadFile\(/i
        - not: [match: data call]
---
rule:
  meta:
    name: download through a system tool
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1105]
    stemma/tasks: [download]
  features:
    - or:
      - command: certutil -urlcache|-verifyctl *://*
      - command: bitsadmin -transfer|-addfile
      - command: mpcmdrun -downloadfile
      - command: certreq -post
      - command: finger *@*
      - command: desktopimgdownldr -lockscreenurl
---
rule:
  meta:
    name: download a file and run it
    namespace: command-and-control
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1105]
    stemma/tasks: [download, createProc]
  features:
    - or:
      - and:
        - or:
          - api: URLDownloadToFile
          - api: System.Net.WebClient::DownloadFile
          - api: DownloadFile
          - and:
            - match: read an HTTP response
            - match: file write
            # Only code has blocks. A run shows which file was written.
            - or: [count(basic blocks): 1 or more, match: write an executable or script to disk]
        - match: process launch
      - and:
        - string: /(wget|curl) .*(;|&&) *chmod +(\+x|7[57][57]) /
        - not: [match: data call]
---
rule:
  meta:
    name: download code into executable memory
    namespace: command-and-control
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1105, T1620]
    stemma/tasks: [download]
  features:
    - and: [match: network input, match: make memory both writable and executable]
---
rule:
  meta:
    name: use SSL or TLS
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1573]
    stemma/tasks: [SSL, encryptedComms]
  features:
    - or:
      - or:
        - api: SSL_connect
        - api: SSL_write
        - api: SSL_do_handshake
        - api: gnutls_handshake
        - api: mbedtls_ssl_handshake
        - api: wolfSSL_connect
        - api: System.Net.Security.SslStream::AuthenticateAsClient
        - api: crypto/tls::Dial
        - api: crypto/tls::Client
        - api: crypto/tls::DialWithDialer
        - string: Microsoft Unified Security Protocol Provider
        - api: wrap_socket
      - and:
        - or: [api: InternetOpenUrl, api: URLDownloadToFile]
        - string: /^https:///i
      - and:
        - or: [api: InternetConnect, api: WinHttpConnect]
        - number: 443
---
rule:
  meta:
    name: encrypt the data that it sends
    namespace: command-and-control
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1573]
    stemma/tasks: [encryptedComms]
  features:
    - and: [match: cipher, match: network output]
---
rule:
  meta:
    name: contact servers at intervals
    namespace: command-and-control
    scopes: {static: function, dynamic: thread}
    att&ck: [T1071]
    stemma/tasks: [beacon]
  features:
    - and:
      - match: pause
      - or:
        - and:
          - characteristic: loop
          - or:
            - and:
              - api: connect
              - or: [match: network input, match: network output]
            - api: HttpSendRequest
            - api: InternetOpenUrl
            - api: WinHttpSendRequest
            - api: System.Net.WebClient::DownloadString
            - api: net/http::Get
            - api: net/http::Post
        - and:
          - call: [match: pause]
          - or:
            - count(api(HttpSendRequest)): 5 or more
            - count(api(InternetOpenUrl)): 5 or more
            - count(api(WinHttpSendRequest)): 5 or more
---
rule:
  meta:
    name: give a remote machine a shell
    namespace: command-and-control
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1059]
    stemma/tasks: [shell, exeArbitCmds]
    stemma/stated-by: [B0022.001]
  features:
    - or:
      - and:
        - match: shell name
        - match: process launch
        - or:
          - and:
            - or: [api: dup2, api: dup3]
            - or:
              - api: accept
              - and:
                - api: connect
                - not: [string: AF_UNIX]
          - and:
            - api: WSASocket
            - or: [api: connect, api: WSAConnect, api: accept]
          - and: [api: CreatePipe, match: network input]
      - and: [api: PeekNamedPipe, api: ReadFile, api: send]
      - and:
        - string: /sh -i .*/dev/tcp/|\b(nc|ncat|netcat) .*-e +(/bin/|cmd)|socat .*exec:.*sh\b/i
        - not: [match: data call]
---
rule:
  meta:
    name: start programs where it receives network data
    namespace: command-and-control
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1059]
    stemma/tasks: [exeArbitCmds]
  features:
    - and:
      - match: network input
      - match: process launch
      - or:
        - and: [characteristic: loop, match: receive data from a socket]
        - and:
          - match: network output
          - not: [match: file write]
---
rule:
  meta:
    name: relay traffic between connections
    namespace: command-and-control
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1090]
    stemma/tasks: [redirNwTraffic]
    stemma/stated-by: [T1090]
  features:
    - or:
      - and:
        - or: [api: accept, api: WSAAccept]
        - or: [api: connect, api: WSAConnect]
        - or:
          - api: CreateThread
          - api: _beginthreadex
          - api: pthread_create
          - and: [api: recv, api: send]
      - and:
        - or: [api: select, api: poll]
        - characteristic: loop
        - count(api(recv)): 2 or more
        - count(api(send)): 2 or more
---
rule:
  meta:
    name: work with SOCKS or HTTP tunnels
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1090]
  features:
    - string: /^CONNECT \S+ HTTP/1\.|^socks[45][ah]?://|\bSOCKS5 (proxy|server|connect)/i
---
rule:
  meta:
    name: forward ports or divert traffic
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1090.001]
    stemma/tasks: [redirNwTraffic]
  features:
    - or:
      - api: WinDivertOpen
      - and:
        - string: /portproxy +add|iptables .*-j +(DNAT|REDIRECT)|\b(ssh|plink)(\.exe)? .*-[RLD] +\d+\b/
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /\\Services\\PortProxy\\/i
      - command: netsh portproxy|p|por* add|a listenp*|l=*
---
# WinINet rewrites ProxyEnable by itself.
rule:
  meta:
    name: change the proxy settings
    namespace: command-and-control
    scopes: {static: function, dynamic: call}
    att&ck: [T1112]
    stemma/tasks: [redirNwTraffic]
  features:
    - and:
      - match: registry change
      - string: /(^|Internet Settings\\)(ProxyServer|AutoConfigURL)$/i
---
rule:
  meta:
    name: use the Tor network
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1090.003]
    stemma/stated-by: [T1090.003]
  features:
    - string: /\b[a-z2-7]{16}([a-z2-7]{40})?\.onion\b|\.tor2web\.|--SocksPort/i
---
rule:
  meta:
    name: talk to an IRC server
    namespace: command-and-control
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1071]
  features:
    - and:
      - string: /^PRIVMSG /
      - string: /^NICK /
      - string: /^JOIN |^PONG/
---
rule:
  meta:
    name: read text hidden in a web page's comments
    namespace: command-and-control
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1102]
    stemma/tasks: [webC2]
  features:
    - and:
      - match: read an HTTP response
      - string: /^<!--/
---
rule:
  meta:
    name: fetch from a paste or file-sharing site
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1102]
    stemma/tasks: [webC2]
  features:
    - string: /pastebin\.com/raw|\bpaste\.ee/r/|rentry\.(co|org)/|cdn\.discordapp\.com/attachments|api\.telegram\.org/.*getUpdates/i
---
rule:
  meta:
    name: use a dynamic DNS name
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1568]
  features:
    - string: /\w(\.duckdns\.org|\.ddns\.net|\.no-ip\.(org|biz)|\.hopto\.org|\.zapto\.org|\.3322\.org|\.ngrok\.io)\b/i
---
rule:
  meta:
    name: ask DNS for text records
    namespace: command-and-control
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1071.004]
    stemma/stated-by: [T1071.004]
  features:
    - or:
      - and:
        - or: [api: DnsQuery_A, api: DnsQuery_W, api: DnsQuery_UTF8, api: res_query]
        - number: 16 = TXT
      - api: net::LookupTXT
      - string: /nslookup.* -(q|type|querytype)=txt/i
---
rule:
  meta:
    name: exchange data with a remote SQL server
    namespace: command-and-control
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1071]
    stemma/tasks: [sqlQueryToAttacker]
  features:
    - and:
      - or: [api: SQLDriverConnect, api: mysql_real_connect, api: System.Data.SqlClient.SqlConnection::ctor]
      - string: /\b(server|data source)=(tcp:)?\d+\.\d+\.\d+\.\d+/i
      - not:
        - string: /=(tcp:)?127\.0\.0/i
---
rule:
  meta:
    name: save settings that it receives
    namespace: command-and-control
    scopes: {static: function, dynamic: unsupported}
    stemma/tasks: [updateMwCfg]
  features:
    - and:
      - match: network input
      - or:
        - api: WritePrivateProfileString
        - match: registry change
        - and:
          - match: file change
          - string: /\.(cfg|conf|ini)$/i
---
rule:
  meta:
    name: tunnel through another protocol
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1572]
    stemma/tasks: [redirNwTraffic]
    stemma/stated-by: [T1572]
  features:
    - or:
      - command: ssh|plink -l|-r *:*:*
      - command: ngrok tcp|http
      - command: chisel client|server
      - command: cloudflared tunnel
      - command: iodine -p|-f
      - command: dnscat* *
---
rule:
  meta:
    name: run a remote-access tool
    namespace: command-and-control
    scopes: {static: file, dynamic: call}
    att&ck: [T1219]
    stemma/stated-by: [T1219]
  features:
    - or:
      - command: anydesk --install|--silent|--set-password|--get-id
      - command: rustdesk|teamviewer*|screenconnect*|ateraagent|tvnserver|winvnc* -*
      - command: code tunnel
