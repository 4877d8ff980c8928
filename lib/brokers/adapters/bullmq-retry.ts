/**
 * A Lua script that retries a failed job atomically, in a way that BullMQ 4, 5 and 6 all understand. `Job.retry` cannot
 * do this. It knows only its own version's layout, and version 6 puts a job where an older version's `resume`
 * overwrites it.
 *
 * KEYS holds the queue's key prefix. ARGV holds the job's id, "1" if the job was replayed before, and the original as
 * JSON. The script returns the reason why the job is skipped, or nothing if the job was retried.
 */
export const RETRY_SCRIPT = `
local prefix, id, again, original = KEYS[1], ARGV[1], ARGV[2] == "1", cjson.decode(ARGV[3])
local job, fields, call = prefix .. id, original.fields, redis.call

-- Redis does not undo a script that fails, so parse everything before writing anything.
local options, parent = cjson.decode(fields.opts or "{}"), fields.parent and cjson.decode(fields.parent)

local function has(key) return call("EXISTS", key) == 1 end

local function isFailed(key)
  local finished, reason, result = unpack(call("HMGET", key, "finishedOn", "failedReason", "returnvalue"))
  return finished and reason and not result
end

local function isQueued()
  for _, set in ipairs({"prioritized", "delayed", "waiting-children"}) do
    if call("ZSCORE", prefix .. set, id) then return true end
  end
  for _, list in ipairs({"active", "wait", "paused"}) do
    if call("LPOS", prefix .. list, id) then return true end
  end
end

local function putAll(key, values)
  for name, value in pairs(values) do call("HSET", key, name, value) end
end

if has(job) then
  local added, finished = unpack(call("HMGET", job, "timestamp", "finishedOn"))
  if added ~= fields.timestamp then return "another job has its id now" end
  if call("ZSCORE", prefix .. "failed", id) then
    if finished ~= fields.finishedOn then return "its job has been retried, and has failed again" end
  elseif finished then return "its job has completed"
  elseif not again or isQueued() then return "its job is already waiting or running" end
elseif not again then return "its job has been removed by someone else" end

-- The job would run without a failed child's result. Earlier BullMQ releases name the child only in the parent's reason.
local child = string.match(fields.failedReason or "", "^child (.+) failed$")
if has(job .. ":unsuccessful") or (child and isFailed(child)) then
  return "a child of its job has failed, and must be replayed first"
end

if not has(job) then
  putAll(job, fields)
  putAll(job .. ":processed", original.results)
end
-- If the queue was obliterated, its counter starts again, and a new job would overwrite this one.
if again and not options.jobId and (tonumber(id) or 0) > tonumber(call("GET", prefix .. "id") or 0) then
  call("SET", prefix .. "id", id)
end
call("ZREM", prefix .. "failed", id)
call("HDEL", job, "finishedOn", "processedOn", "failedReason")

-- Make the parent wait for this child again, unless the parent has continued without the child. Such a parent could
-- then never complete.
local parentKey = call("HGET", job, "parentKey")
if parent and parentKey and has(parentKey) then
  local waits = call("ZSCORE", parent.queueKey .. ":waiting-children", parent.id)
  local failed = call("ZSCORE", parent.queueKey .. ":failed", parent.id)
  if call("ZREM", parentKey .. ":unsuccessful", job) == 1
    or ((waits or failed) and call("HDEL", parentKey .. ":failed", job) == 1)
    or (failed and (parent.fpof or options.fpof)) then
    call("SADD", parentKey .. ":dependencies", job)
  end
end

local paused = call("HEXISTS", prefix .. "meta", "paused") == 1
local priority = tonumber(call("HGET", job, "priority")) or 0
local event = "waiting"
if has(job .. ":dependencies") then
  event = "waiting-children"
  call("ZADD", prefix .. event, original.now, id)
else
  if priority > 0 then
    call("ZADD", prefix .. "prioritized", priority * 0x100000000 + call("INCR", prefix .. "pc") % 0x100000000, id)
  else
    -- Before version 6, pausing renames "wait" to "paused", and resuming renames it back over whatever is there.
    -- Version 6 leaves its jobs in "wait", and resumes from both lists.
    local list = paused and (has(prefix .. "paused") or not has(prefix .. "wait")) and "paused" or "wait"
    call(options.lifo == true and "RPUSH" or "LPUSH", prefix .. list, id)
  end
  if not paused then call("ZADD", prefix .. "marker", 0, "0") end
end
local kept = call("HGET", prefix .. "meta", "opts.maxLenEvents") or 10000
call("XADD", prefix .. "events", "MAXLEN", "~", kept, "*", "event", event, "jobId", id, "prev", "failed")
`;
