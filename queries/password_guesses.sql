-- name: PasswordGuessesForget :exec
DELETE FROM password_guesses WHERE forgotten_at <= @now;

-- name: PasswordGuessCount :one
INSERT INTO password_guesses AS g (email_hash, guesses, forgotten_at) VALUES (@email_hash, 1, @forgotten_at)
ON CONFLICT (email_hash) DO UPDATE SET guesses = g.guesses + 1
RETURNING *;

-- name: PasswordGuessesClear :exec
DELETE FROM password_guesses WHERE email_hash = $1;
