-- The experiment as it stands.

return require('presence').open() or require('view').with_snapshot('ok', '')
