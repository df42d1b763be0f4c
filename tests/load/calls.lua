-- For wrk: posts one MCP call, as each session in turn, and counts the answers that are not whole.
-- arguments: BODY_FILE SESSIONS_FILE REVISION MARKER
local threads, requests, turn, marker = {}, {}, 0, nil
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local body = io.open(args[1]):read("*a")
  marker = args[4]
  for session in io.lines(args[2]) do
    table.insert(requests, wrk.format("POST", "/mcp", {
      ["Content-Type"] = "application/json",
      ["Accept"] = "application/json, text/event-stream",
      ["MCP-Protocol-Version"] = args[3],
      ["Authorization"] = "Bearer " .. session,
    }, body))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  -- A failed call is still HTTP 200, but it does not hold the reply's last record.
  if status ~= 200 or not body:find(marker, 1, true) then
    wrong = wrong + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"calls": %d, "seconds": %f, "p50": %f, "p99": %f, "wrong": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout))
end
