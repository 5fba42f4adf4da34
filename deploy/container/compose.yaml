# Copy this file to a folder of its own, with the configuration, tokens and keys in ./glidepath.
# docs/guide/install.md has the steps.
services:
  glidepath:
    image: localhost/glidepath
    pull_policy: never
    # Pilots join the pool as <site>@<this name>, so it must not change with the container.
    hostname: frontend.example.org
    restart: unless-stopped
    stop_grace_period: 15s
    ports:
      - "8319:8319" # the stage, for pilots
      - "127.0.0.1:9319:9319" # the page and metrics; needs `monitor.listen: 0.0.0.0:9319`
    volumes:
      # The folder, since a mount of one file goes on showing the old one after a rename.
      - ./glidepath:/etc/glidepath:ro
      - state:/var/lib/glidepath
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
