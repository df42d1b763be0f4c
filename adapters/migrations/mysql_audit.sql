CREATE TABLE IF NOT EXISTS opsgate_audit (
    id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    request_id VARCHAR(64) NOT NULL,
    project VARCHAR(191) NOT NULL,
    line MEDIUMTEXT NOT NULL,
    KEY by_request (request_id),
    KEY by_project (project, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin
