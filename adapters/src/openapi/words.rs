//! What names say: that an operation acts, or that a parameter is an identity.

use heck::ToSnakeCase;
use opsgate_domain::text::{FullWidth, cleaned, first_chars};

const ACTS: &str = "abort accept ack acknowledge activate add approve assign cancel change claim clean clear close confirm \
    create deactivate del delete deploy destroy disable drop edit enable evict exec execute flush gen generate import init \
    insert install invalidate kick kill lock login logoff logon logout modify pause pay publish purge reboot refresh register \
    reject reload remove renew resend reset restart restore resume retry revoke rollback run save send set shutdown signin \
    signoff signout start stop submit subscribe switch sync terminate toggle trigger unassign uninstall unlock unsubscribe \
    update upgrade upload write";
/// These act even where words are run together, as in `deleteall`.
const SURELY_ACTS: [&str; 8] = [
    "delete", "remove", "logout", "signout", "restart", "reboot", "shutdown", "reset",
];
const READS: &str = "get list find search query show count fetch read is has page select view lookup retrieve describe";
const CHINESE_ACTS: &str = "删除 移除 退出 注销 登出 登录 启动 停止 暂停 恢复 重启 重置 清空 清除 清理 新增 新建 添加 创建 修改 \
    编辑 更新 刷新 保存 发送 取消 启用 禁用 开启 关闭 执行 生成 同步 导入 上传 提交 审核 审批 设置 绑定 解绑 发布 支付";
/// These act even on a list, as in 清空任务列表.
const CHINESE_SURELY_ACTS: [&str; 7] = ["删除", "移除", "清空", "清除", "清理", "重置", "重启"];
const CHINESE_READS: [&str; 7] = ["查询", "获取", "列表", "详情", "查看", "统计", "搜索"];
const IDENTITIES: &str = "user userid uid username useruuid tenant tenantid tenantcode tenantname org orgid organization \
    organizationid company companyid account accountid owner ownerid operator operatorid employeeid staffid role roleid \
    openid unionid asuser runas impersonate onbehalfof sudo 用户 用户id 租户 租户id";

/// For an operation's id or its summary.
pub(super) fn name_acts(name: &str) -> bool {
    let name = name.trim();
    if CHINESE_SURELY_ACTS.iter().any(|act| name.starts_with(act)) {
        return true;
    }
    if CHINESE_READS
        .iter()
        .any(|read| name.starts_with(read) || name.ends_with(read))
    {
        return false;
    }
    let mut words = words_of(name);
    // As in `Starts the pump`.
    if let (Some(verb), true) = (words.first_mut(), name.contains(' ')) {
        *verb = verb
            .strip_suffix('s')
            .filter(|stem| !has(READS, verb) && !stem.is_empty())
            .unwrap_or(verb)
            .to_owned();
    }
    if words.first().is_some_and(|first| has(READS, first)) {
        return false;
    }
    let reads_in_chinese = CHINESE_READS.iter().any(|read| name.contains(read));
    // In a sentence, only the first word is the verb. It may have two parts, as `Log out` has.
    let verbs = if name.contains(' ') { 1 } else { words.len() };
    words.iter().take(verbs).any(|word| acts(word))
        || words.windows(2).take(verbs).any(|pair| has(ACTS, &pair.concat()))
        || CHINESE_ACTS
            .split_whitespace()
            .any(|act| name.starts_with(act) || (name.contains(act) && !reads_in_chinese))
}

pub(super) fn path_acts(path: &str) -> bool {
    if ["{action}", "{command}", "{cmd}", "{operation}"]
        .iter()
        .any(|variable| path.to_lowercase().contains(variable))
    {
        return true;
    }
    let literal_segments = path.split(['/', '?', '&', '=']).map(|segment| {
        if segment.starts_with('{') {
            segment.split_once('}').unwrap_or_default().1
        } else {
            segment
        }
    });
    for segment in literal_segments {
        let words = words_of(segment);
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            continue;
        };
        let acts_in_chinese = CHINESE_ACTS
            .split_whitespace()
            .any(|act| segment.starts_with(act) || segment.ends_with(act));
        if !has(READS, first) && (acts(first) || acts(last) || acts(&words.concat()) || acts_in_chinese) {
            return true;
        }
    }
    false
}

/// Whether a parameter says on whose behalf a request is made.
pub(super) fn is_identity(name: &str) -> bool {
    let words = words_of(name);
    // The ending covers `filter[user_id]` and `currentTenantId`.
    let ending = words.last_chunk::<2>().map(|pair| pair.concat()).unwrap_or_default();
    [words.concat(), ending]
        .iter()
        .any(|name| has(IDENTITIES, name) || has(IDENTITIES, name.trim_end_matches('s')))
}

/// The file's prose, as a description may have it.
pub(super) fn one_line(text: &str, max_chars: usize) -> String {
    // Twice the limit, because runs of spaces are still to go.
    let clean = cleaned(first_chars(text.trim(), 2 * max_chars), FullWidth::LettersAndDigits);
    let line = clean.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() > max_chars {
        [first_chars(&line, max_chars - 1), "…"].concat()
    } else {
        line
    }
}

fn words_of(name: &str) -> Vec<String> {
    let snake = first_chars(name, 256).to_snake_case();
    snake
        .split('_')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn acts(word: &str) -> bool {
    has(ACTS, word) || SURELY_ACTS.iter().any(|act| word.starts_with(act))
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
