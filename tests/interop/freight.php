<?php
// A freight system around the manual's two functions, in which E1024 is always logged in.
require getenv('MANUAL');

$redis = new Redis();
$redis->connect('127.0.0.1', (int) getenv('REDIS_PORT'));
$redis->auth(getenv('REDIS_PASSWORD'));
$redis->select(1);

switch (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH)) {
    case '/mcp/authorize':
        $employee = ['subject' => 1024, 'name' => '示例员工', 'mcp_token' => 'planted/freight+token', 'groups' => [3 => 'hvac-team']];
        header('Location: ' . authorizeMcp($redis, $_GET, $employee));
        break;
    case '/mcp/auth/exchange':
        echo json_encode(exchangeMcpCode($redis, json_decode(file_get_contents('php://input'), true)));
        break;
    default:
        $isKnown = ($_SERVER['HTTP_AUTHORIZATION'] ?? '') === 'Bearer planted/freight+token';
        echo json_encode($isKnown ? ['code' => 'MCP_0000', 'data' => ['tools' => ['query_track', 'query_order_exact']]] : ['code' => 'MCP_1001']);
}
