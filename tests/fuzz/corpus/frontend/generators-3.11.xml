<frontend frontend_name="myvo" frontend_versioning="False">
  <high_availability enabled="True"><ha_frontends><ha_frontend frontend_name="first"/></ha_frontends></high_availability>
  <match>
    <factory><collectors>
      <collector DN="" node="factory.example.org" factory_identity="f@example.org" my_identity="me@example.org"/>
    </collectors></factory>
    <job><schedds><schedd DN="ALL" fullname="ALL"/></schedds></job>
  </match>
  <security>
    <credentials>
      <credential absfname="SciTokenGenerator" type="generator" purpose="request" trust_domain="grid"
                  context="{'key_file': '/vo/key.pem', 'key_id': '17', 'issuer': 'https://vo.example.org'}"/>
      <credential absfname="IdTokenGenerator" type="generator" purpose="callback" context="{'duration': 7200}"/>
    </credentials>
    <parameters><parameter name="ProjectId" value="TG-1" type="string"/></parameters>
  </security>
  <stage base_dir="/srv/stage" web_base_url="http://frontend.example.org/stage"/>
  <groups>
    <group name="main"><match match_expr="True"/></group>
  </groups>
  <collectors><collector DN="" node="cm.example.org"/></collectors>
</frontend>
