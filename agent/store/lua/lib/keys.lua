-- The table of keys, which agent/store/keys.py holds.

local declared = require('declared_keys')

local keys = { FIXED = declared.FIXED, LIFE = declared.LIFE, LOCAL = declared.LOCAL, SINCE = declared.SINCE }

-- Add the numbered keys that lie `under` a base to `found`.
function keys.list_numbered(under, found)
  for _, module in ipairs(declared.listers()) do module.list_keys(under, found) end
end

-- Add those that nothing may list any more, and that would not expire by themselves.
function keys.guess_numbered(found)
  for _, module in ipairs(declared.listers()) do
    if module.guess_keys then module.guess_keys(found) end
  end
end

-- The oldest format that has all the keys which are there.
function keys.format_needed(under)
  local format = 1
  for suffix, since in pairs(declared.SINCE) do
    if since > format and redis.call('TYPE', under .. suffix).ok ~= 'none' then format = since end
  end
  return format
end

return keys
