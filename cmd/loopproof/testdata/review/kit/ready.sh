. ./scene.txt
echo '{"items": [{"id": "'${item-source}'", "status": "'${status-resolved}'", "files": [{"path": "source.txt", "sha256": "'$(cat source.sha)'"}]}]}'
