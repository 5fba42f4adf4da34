# make_rpm.sh gives the version, the finished tree of files, and the names of the bundled libraries.
%global __os_install_post %{nil}
%global _build_id_links none
%global __provides_exclude_from ^/usr/lib64/glidepath/
%global __requires_exclude ^(%{bundled})

Name: glidepath
Version: %{glidepath_version}
Release: 1.el9
Summary: Pilot frontend for HTCondor pools
# rpmbuild demands this field.
License: Unspecified
Requires: condor, systemd, util-linux

%description
Glidepath reads a pool's job queues and asks GlideinWMS Factories for pilots,
in place of the GlideinWMS Frontend. It never asks for a pilot's removal on
evidence that it does not have.

%install
cp -a %{tree}/. %{buildroot}

# A first install starts nothing, since nothing is configured yet.
%post
systemd-sysusers glidepath.conf
systemd-tmpfiles --create glidepath.conf
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%preun
[ "$1" != 0 ] || systemctl --no-reload disable --now glidepath.service || :

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  [ "$1" = 0 ] || systemctl try-restart glidepath.service || :
fi

%files
%dir /etc/glidepath
%config(noreplace) /etc/glidepath/glidepath.yaml
/usr/bin/glidepath
/usr/lib64/glidepath
/usr/lib/systemd/system/glidepath.service
/usr/lib/sysusers.d/glidepath.conf
/usr/lib/tmpfiles.d/glidepath.conf
/usr/share/bash-completion/completions/glidepath
%doc /usr/share/doc/glidepath
%doc /usr/share/man/man1/glidepath.1.gz
