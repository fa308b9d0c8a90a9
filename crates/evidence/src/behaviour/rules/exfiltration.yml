rule:
  meta:
    name: send data in HTTP requests
    namespace: exfiltration
    scopes: {static: function, dynamic: call}
    stemma/tasks: [usesHttp]
  features:
    - or:
      - and:
        - or: [api: HttpOpenRequest, api: WinHttpOpenRequest]
        - or:
          - string: POST
          - string: PUT
      - or: [api: InternetWriteFile, api: WinHttpWriteData, api: System.Net.WebClient::UploadData,
          api: System.Net.WebClient::UploadString, api: System.Net.WebClient::UploadValues,
          api: System.Net.Http.HttpClient::PostAsync, api: net/http::Post]
      - string: /^POST \S+ HTTP/1\./
      - or: [api: requests::post, api: requests::put, api: httpx::post]
---
rule:
  meta:
    name: send a file over the network
    namespace: exfiltration
    scopes: {static: function, dynamic: call}
    att&ck: [T1041]
    stemma/tasks: [upload]
    stemma/stated-by: [T1041]
  features:
    - or:
      - and:
        - or: [api: CreateFile, api: fopen, api: fopen64, api: System.IO.File::ReadAllBytes, api: os::ReadFile]
        - match: file read
        - match: network output
      - or: [api: TransmitFile, api: System.Net.WebClient::UploadFile, api: UploadFile]
      - and:
        - string: /\bcurl(\.exe)? .*(-T |--upload-file |-F \S+=@|--data-binary @)\S+.* \w+:///
        - not: [match: data call]
---
rule:
  meta:
    name: upload files by FTP
    namespace: exfiltration
    scopes: {static: function, dynamic: call}
    att&ck: [T1048.003, T1071.002]
    stemma/tasks: [upload]
  features:
    - or:
      - api: FtpPutFile
      - string: STOR
      - string: /^STOR %s/
      - or: [api: storbinary, api: storlines]
      - command: ftp -s
---
rule:
  meta:
    name: send mail
    namespace: exfiltration
    scopes: {static: function, dynamic: call}
    att&ck: [T1071.003]
  features:
    - or:
      - or: [api: System.Net.Mail.SmtpClient::Send, api: net/smtp::SendMail, api: MAPISendMail, api: Send-MailMessage,
          api: smtplib::SMTP, api: smtplib::SMTP_SSL]
      - string: '/^(MAIL FROM|RCPT TO): ?[<%]/'
---
rule:
  meta:
    name: post to a chat service
    namespace: exfiltration
    scopes: {static: file, dynamic: call}
    att&ck: [T1567.004, T1102]
    stemma/tasks: [upload]
    stemma/stated-by: [T1567.004]
  features:
    - string: /discord(app)?\.com/api/webhooks|api\.telegram\.org/bot|hooks\.slack\.com/services/i
---
rule:
  meta:
    name: use a cloud storage service
    namespace: exfiltration
    scopes: {static: file, dynamic: call}
    att&ck: [T1567.002]
    stemma/tasks: [upload]
    stemma/stated-by: [T1567.002]
  features:
    - or:
      - and:
        - string: /content\.dropboxapi\.com|googleapis\.com/upload/drive|api\.mega\.co\.nz|\brclone(\.exe)? +(copy|sync) |gofile\.io/upload/i
        - not: [match: data call]
      - command: rclone copy|sync|move
      - command: megacmd|mega-put|megatools *
      - command: aws s3 cp|sync
      - command: azcopy copy
---
rule:
  meta:
    name: send saved passwords away
    namespace: exfiltration
    scopes: {static: file, dynamic: process}
    att&ck: [T1041]
    stemma/tasks: [sendPwdInfo]
  features:
    - and:
      - or: [match: look for passwords saved in browsers, match: look for passwords of mail and file-transfer programs]
      - or: [match: send data in HTTP requests, match: send mail, match: upload files by FTP,
          match: post to a chat service]
