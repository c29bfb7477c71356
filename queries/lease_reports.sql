-- name: LeaseReportCreate :exec
INSERT INTO lease_reports (lease_id, details) VALUES ($1, $2);
