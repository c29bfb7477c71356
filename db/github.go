package db

// GitHubHeard holds the comments and reviews that a task has been given, by a key that names each on
// GitHub. Under rework/<check> it holds the failure that the task last went back for.
type GitHubHeard map[string]GitHubRemark

// GitHubRemark is the task's comment that repeats one of them.
type GitHubRemark struct {
	CommentID int64  `json:"comment_id"`
	Digest    string `json:"digest"`
}
