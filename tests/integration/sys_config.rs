//! One contract suite for the project and token ports, on each database and shape of table.

use futures_util::future::join_all;
use jiff::Timestamp;
use opsgate_adapters::plant::{SysConfig, Table};
use opsgate_domain::{
    access::KeyGrant,
    login::IssuedToken,
    plant::{Project, ProjectConfig, TokenCache},
};
use serde_json::{Value, json};

use crate::harness::*;

const ROW: &str = "mcp_project_data_projects";

struct Foreign<'a> {
    url: &'a str,
    table: &'a str,
    key: &'a str,
    value: &'a str,
}

#[tokio::test]
async fn the_contract_holds_on_sqlite() {
    let home = Home::new("");
    let url = &sqlite_url(&home.path("app.db"));
    sql(url, "CREATE TABLE settings (id INTEGER PRIMARY KEY, `key` TEXT, `value` TEXT COLLATE NOCASE, remark TEXT DEFAULT '')").await;
    sql(url, "CREATE TABLE documents (name TEXT, body JSON)").await;
    Foreign {
        url,
        table: "settings",
        key: "key",
        value: "value",
    }
    .keeps_the_contract()
    .await;
    Foreign {
        url,
        table: "documents",
        key: "name",
        value: "body",
    }
    .keeps_the_contract()
    .await;
}

#[tokio::test]
#[ignore = "needs mariadb-server, or MySQL in TEST_MYSQLD"]
async fn the_contract_holds_on_mysql() {
    let server = MySqlServer::start().await;
    let url = &server.url;
    let tables = "CREATE TABLE sys_config (config_id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, config_name VARCHAR(100) DEFAULT '',
          config_key VARCHAR(100) DEFAULT '', config_value VARCHAR(500) DEFAULT '', config_type CHAR(1) DEFAULT 'N', create_time DATETIME);
        CREATE TABLE documents (name VARCHAR(100), body JSON, enabled TINYINT DEFAULT 1);
        CREATE TABLE settings (`key` VARCHAR(100), `value` TEXT);
        CREATE TABLE latin (k VARCHAR(100), v TEXT CHARACTER SET latin1)";
    sql(url, tables).await;
    let ruoyi = Foreign {
        url,
        table: "sys_config",
        key: "config_key",
        value: "config_value",
    };
    ruoyi.keeps_the_contract().await;
    Foreign {
        url,
        table: "documents",
        key: "name",
        value: "body",
    }
    .keeps_the_contract()
    .await;
    Foreign {
        url,
        table: "settings",
        key: "key",
        value: "value",
    }
    .keeps_the_contract()
    .await;

    ruoyi.set(ROW, &["[]"]).await;
    let long = Project {
        name: "名".repeat(500),
        ..project("long")
    };
    assert_holds(
        &ProjectConfig::save(&ruoyi.store(), &long).await.unwrap_err().message,
        "too long",
    );
    assert_holds(
        &TokenCache::save(&ruoyi.store(), &long, &token(&"t".repeat(500), 1))
            .await
            .unwrap_err()
            .message,
        "too long",
    );
    assert_eq!(ruoyi.rows(ROW).await, [json!([])]);
    let latin = Foreign {
        url,
        table: "latin",
        key: "k",
        value: "v",
    }
    .store();
    assert_holds(
        &ProjectConfig::save(&latin, &project("a")).await.unwrap_err().message,
        "character set cannot hold",
    );

    let store = ruoyi.store();
    ProjectConfig::load(&store).await.unwrap();
    server.process.signal("STOP");
    let frozen = ProjectConfig::load(&store).await;
    server.process.signal("CONT");
    assert_holds(&frozen.unwrap_err().message, "within 2 s");
    ProjectConfig::load(&store).await.unwrap();

    let (home, _demo) = Home::with_demo(&format!("[database]\nurl = '{url}'\n[log]\nlevel = 'trace'")).await;
    let output = home.call("search_ai_systems", &json!({"project_key": "demo"})).await;
    assert_lacks(&output.err, &["planted", PASSWORD]);
    assert_eq!(
        (
            output.json()["total"].take(),
            ruoyi.rows("mcp_project_token:demo").await.len()
        ),
        (json!(28), 1)
    );
}

fn project(key: &str) -> Project {
    Project {
        key: key.into(),
        name: "楼 '\"\\".into(),
        base_url: "http://h".parse().unwrap(),
        username: "u".into(),
        password: "p".into(),
        time_zone: Default::default(),
    }
}

fn token(text: &str, second: i64) -> IssuedToken {
    IssuedToken {
        token: text.to_owned().try_into().unwrap(),
        expire_at: Timestamp::from_second(second).unwrap(),
    }
}

impl Foreign<'_> {
    fn store(&self) -> SysConfig {
        let [name, key_column, value_column] = [self.table, self.key, self.value].map(|name| name.parse().unwrap());
        SysConfig::new(
            self.url.parse().unwrap(),
            &Table {
                name,
                key_column,
                value_column,
            },
        )
    }

    async fn set(&self, row: &str, values: &[&str]) {
        let Self { url, table, key, value } = self;
        let inserts: String = values
            .iter()
            .map(|text| format!("; INSERT INTO {table} (`{key}`, `{value}`) VALUES ('{row}', '{text}')"))
            .collect();
        sql(url, &format!("DELETE FROM {table} WHERE `{key}` = '{row}'{inserts}")).await;
    }

    async fn rows(&self, row: &str) -> Vec<Value> {
        let Self { url, table, key, value } = self;
        let texts = sql(
            url,
            &format!("SELECT CAST(`{value}` AS CHAR) FROM {table} WHERE `{key}` = '{row}'"),
        )
        .await;
        texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect()
    }

    async fn keeps_the_contract(&self) {
        self.set("other", &["\"theirs\""]).await;
        self.edits_projects(&self.store()).await;
        self.caches_tokens(&self.store()).await;
        assert_eq!(self.rows("other").await, ["theirs"]);
    }

    async fn edits_projects(&self, store: &dyn ProjectConfig) {
        let names = async || {
            Vec::from_iter(
                store
                    .load()
                    .await
                    .unwrap()
                    .usable(&KeyGrant::All)
                    .map(|project| project.name.clone()),
            )
        };
        assert_eq!((names().await.len(), store.remove("a").await), (0, Ok(false)));
        store.save(&project("a")).await.unwrap();
        store.save(&project("a")).await.unwrap();
        assert_eq!(names().await, [project("a").name]);

        self.set(
            ROW,
            &[r#"[{"project_key": "a", "enabled": 0, "id": 9007199254740993, "tags": {"x": [1]}}, "junk"]"#],
        )
        .await;
        store.save(&project("a")).await.unwrap();
        let mut kept = json!({"project_key": "a", "enabled": 0, "id": 9_007_199_254_740_993_u64, "tags": {"x": [1]}, "project_name": project("a").name, "base_url": "http://h", "username": "u", "password": "p"});
        assert_eq!(self.rows(ROW).await, [json!([kept, "junk"])]);
        let password = "新 \"p\\".into();
        assert_eq!(
            [
                store.set_password("a", &password).await,
                store.set_password("b", &password).await
            ],
            [Ok(true), Ok(false)]
        );
        kept["password"] = json!("新 \"p\\");
        assert_eq!(self.rows(ROW).await, [json!([kept, "junk"])]);
        assert_eq!(
            (store.remove("a").await, self.rows(ROW).await),
            (Ok(true), vec![json!(["junk"])])
        );

        join_all(["b", "c", "d"].map(async |key| store.save(&project(key)).await.unwrap())).await;
        assert_eq!(names().await.len(), 3, "no concurrent edit may be lost");

        let twice = r#"[{"project_key": "a"}, {"project_key": "a"}]"#;
        for (rows, words) in [
            (&["{}"][..], "not a JSON array"),
            (&["[]", "[]"], "there 2 times"),
            (&[twice], "more than once"),
        ] {
            self.set(ROW, rows).await;
            let before = self.rows(ROW).await;
            assert_holds(&store.save(&project("a")).await.unwrap_err().message, words);
            assert_eq!(self.rows(ROW).await, before);
        }
    }

    async fn caches_tokens(&self, cache: &dyn TokenCache) {
        let own = project("a");
        assert_eq!(cache.load(&own).await, Ok(None));
        for issued in [token("first", 100), token("second", 50), token("second", 50)] {
            cache.save(&own, &issued).await.unwrap();
            assert_eq!(cache.load(&own).await, Ok(Some(issued)));
        }
        let row = |token: &str, expire_at: Value| json!({"token": token, "expire_at": expire_at, "base_url": "http://h", "username": "u"});
        assert_eq!(self.rows("mcp_project_token:a").await, [row("second", json!(50))]);
        for other in [
            project("b"),
            Project {
                username: "v".into(),
                ..project("a")
            },
            Project {
                base_url: "http://g".parse().unwrap(),
                ..project("a")
            },
        ] {
            assert_eq!(cache.load(&other).await, Ok(None));
        }
        let rows = [
            row("old", json!(10)),
            row("latest", json!("30")),
            json!({"token": "unbound", "expire_at": 99}),
            row("older", json!(5.0)),
        ]
        .map(|row| row.to_string());
        self.set("mcp_project_token:a", &rows.each_ref().map(String::as_str))
            .await;
        assert_eq!(cache.load(&own).await, Ok(Some(token("latest", 30))));
    }
}
