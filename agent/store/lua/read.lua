-- The experiment as it stands.

return done('', true)
