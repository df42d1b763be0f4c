//! Real servers, each on a free loopback port in a temporary folder.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;

use super::{Process, eventually, free_port, repository_file, run};

pub(crate) const REDIS_PASSWORD: &str = "planted-redis-password";

pub(crate) struct RedisServer {
    pub process: Process,
    pub port: u16,
    command: Command,
    _folder: TempDir,
}

impl RedisServer {
    pub(crate) async fn start(options: &[&str]) -> Self {
        let (folder, port, mut command) = (tempfile::tempdir().unwrap(), free_port(), Command::new("redis-server"));
        command.current_dir(&folder).args([
            "--bind",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--requirepass",
            REDIS_PASSWORD,
        ]);
        command
            .args(["--appendonly", "yes", "--appendfsync", "always"])
            .args(options);
        Self {
            process: Self::launch(&mut command).await,
            port,
            command,
            _folder: folder,
        }
    }

    pub(crate) async fn restart(&mut self) {
        self.process.kill();
        self.process = Self::launch(&mut self.command).await;
    }

    async fn launch(command: &mut Command) -> Process {
        let process = Process::start(command);
        process.wait_for("Ready to accept connections").await;
        process
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://:{REDIS_PASSWORD}@127.0.0.1:{}/0", self.port)
    }

    pub(crate) async fn cli(&self, words: &[&str]) -> String {
        let mut command = Command::new("redis-cli");
        command
            .env("REDISCLI_AUTH", REDIS_PASSWORD)
            .args(["-p", &self.port.to_string()])
            .args(words);
        run(command, "").await.succeeded()
    }
}

/// MariaDB, or the MySQL whose `mysqld` the variable `TEST_MYSQLD` names.
pub(crate) struct MySqlServer {
    pub process: Process,
    pub url: String,
    _folder: TempDir,
}

impl MySqlServer {
    pub(crate) async fn start() -> Self {
        let (folder, port, mysqld) = (
            tempfile::tempdir().unwrap(),
            free_port(),
            std::env::var("TEST_MYSQLD").ok(),
        );
        let mut options = vec![
            "--no-defaults".to_owned(),
            format!("--datadir={}", folder.path().join("data").display()),
        ];
        options.extend((run(Command::new("whoami"), "").await.out.trim() == "root").then(|| "--user=root".to_owned()));
        let mut install = Command::new(mysqld.as_deref().unwrap_or("mariadb-install-db"));
        install.args(&options).arg(if mysqld.is_some() {
            "--initialize-insecure"
        } else {
            "--auth-root-authentication-method=normal"
        });
        run(install, "").await.succeeded();

        let mut server = Command::new(mysqld.as_deref().unwrap_or("mariadbd"));
        // Without strict mode, as on many old servers.
        server.args(&options).args([
            "--bind-address=127.0.0.1",
            &format!("--port={port}"),
            "--sql-mode=",
            "--loose-mysqlx=OFF",
        ]);
        let process = Process::start(server.arg(format!("--socket={}", folder.path().join("socket").display())));
        let root = format!("mysql://root@127.0.0.1:{port}");
        eventually("MySQL's start", async || MySqlConnection::connect(&root).await.is_ok()).await;
        let account =
            "CREATE USER app@'127.0.0.1' IDENTIFIED BY 'planted-sql-password'; GRANT ALL ON app.* TO app@'127.0.0.1'";
        sql(&root, &format!("CREATE DATABASE app CHARACTER SET utf8mb4; {account}")).await;
        Self {
            process,
            url: format!("mysql://app:planted-sql-password@127.0.0.1:{port}/app?ssl-mode=disabled"),
            _folder: folder,
        }
    }
}

/// Runs statements as the application that owns a database, and gives the texts that they select.
pub(crate) async fn sql(url: &str, statements: &str) -> Vec<String> {
    use sqlx::Row;
    let statements = AssertSqlSafe(statements.to_owned());
    match url.strip_prefix("sqlite://") {
        Some(path) => {
            let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
            let rows = SqliteConnection::connect_with(&options)
                .await
                .unwrap()
                .fetch_all(statements)
                .await
                .unwrap();
            rows.iter().map(|row| row.get(0)).collect()
        }
        None => {
            let rows = MySqlConnection::connect(url)
                .await
                .unwrap()
                .fetch_all(statements)
                .await
                .unwrap();
            rows.iter().map(|row| row.get_unchecked(0)).collect()
        }
    }
}

pub(crate) fn sqlite_url(path: &Path) -> String {
    format!("sqlite://{}", path.display())
}

/// A self-signed certificate for localhost.
pub(crate) struct Certificate {
    pub file: PathBuf,
    pub key: PathBuf,
    folder: TempDir,
}

impl Certificate {
    pub(crate) async fn new() -> Self {
        let (folder, mut openssl) = (tempfile::tempdir().unwrap(), Command::new("openssl"));
        let request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -keyout key.pem -out cert.pem \
            -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
        openssl.current_dir(&folder).args(request.split_whitespace());
        run(openssl, "").await.succeeded();
        Self {
            file: folder.path().join("cert.pem"),
            key: folder.path().join("key.pem"),
            folder,
        }
    }

    /// nginx with the shipped configuration, in which only addresses and paths are changed.
    pub(crate) async fn nginx(&self, port: u16, instances: [&str; 2]) -> Process {
        let mut site = fs::read_to_string(repository_file("docs/deploy/nginx.conf")).unwrap();
        for (shipped, ours) in [
            ("127.0.0.1:8700", instances[0]),
            ("127.0.0.1:8710", instances[1]),
            ("listen 443", &format!("listen 127.0.0.1:{port}")),
            ("mcp.example.com", "localhost"),
            ("/etc/ssl/opsgate/fullchain.pem", self.file.to_str().unwrap()),
            ("/etc/ssl/opsgate/privkey.pem", self.key.to_str().unwrap()),
        ] {
            assert!(site.contains(shipped), "{shipped}");
            site = site.replace(shipped, ours);
        }
        let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let main = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log /dev/stdout; {temporary}\n{site} }}"
        );
        fs::write(self.folder.path().join("nginx.conf"), main).unwrap();
        let process = Process::start(
            Command::new("nginx")
                .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
                .arg(self.folder.path()),
        );
        eventually("nginx's start", async || {
            assert!(!process.log().contains("[emerg]"), "{}", process.log());
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        })
        .await;
        process
    }
}
