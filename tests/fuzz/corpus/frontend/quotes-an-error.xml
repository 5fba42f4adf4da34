<?xml version="1.0" encoding="UTF-8"?>
<!-- The pool of the Zürich example. -->
<frontend frontend_name="myvo" olop_delay="240" enable_attribute_expansion="True" restart_attempts="3">
  <config ramp_up_attenuation="5"><idle_vms_total curb="3000" max="1000"/></config>
  <match match_expr='job.get("Sites", "any") == "any" or glidein["attrunknown keyN_Site"] in job["Sitenabledlit(",")'
         start_expr='regexp("a\\.b", Owner)'>
    <factory query_expr='stringListMember($$(VO), GLIDEIN_Supported_VOs)'>
      <collectors>
        <collector DN="/CN=f" node="factory.example.org" factory_identity="f@example.org" my_identity="me@example.org"/>
        <collector DN="/CN=g" node="factory.example.org" factory_identity="f@example.org" my_identity="me@example.org"/>
      </collectors>
    </factory>
    <job>
      <match_attrs><match_attr name="Sites" type="int"/></match_attrs>
      <schedds>
        {{ more_schedds }}
        <schedd DN="/CN=ap" fullname="ap0.example.org"/> <!-- the old one -->
      </schedds>
    </job>
  </match>
  <security security_name="MyVO" proxy_DN="/CN=me" idtoken_keyname="POOLKEY" idtoken_lifetime="48"/>
  <stage base_dir="/srv/stage" web_base_url="http://frontend.example.org/stage"/>
  <attrs>
    <attr name="VO" value="MYVO" comment="what sites know us as"/>
    <attr name="MEMORY" value="2001" type="int" parameter="False" glidein_publish="True"/>
    <attr name="LABEL" value="$(VO)-$(DOLLAR)1"/>
    <attr name="RANKING" value="a,b (" type="expr"/>
    <attr name="ONE" value="1"/>
    <attr name="GLIDEIN_CCB" value="ccb1.example.org,ccb2.example.org"/>
  </attrs>
  <groups>
    <group name="main">
      <config><glideins_removal type="IDLE" wait="4" requests_tracking="False" margin="2"/></config>
      <match match_expr='job.get("Unlisted", 0) &lt; attr_dict["MEMORY"]'>
        <job comment="no tests"
             quryxee_pr="(is_itb =!= true)"/>
      </match>
      <security>
        <credentials>
(         <credential absfname="/vo/old.token" type="scitoken" trust_domain="grid"/>
          <credential absfname="/vo/new.token" type="scitoken" trust_domain="grid"/>
          <credential absfname="/vo/proxy" creation_script="/bin/renew 'my vo'" update_frequency="7200"/>
          <credential absfname="/vo/proxy"/>
        </credentials>
      </security>
      <attrs><attr name="GLIDEIN_Singularity_Use" value="REQUIRED"/></attrs>
    </group>
    <!-- No credential yet. -->
    <group name="gpu"><attrs><attr name="VO" value="GPU"/></attrs></group>
    <group name="attic" enabled="False"><files><file absfnam ="/gone/a.sh"/></files></group>
  </groups>
  <collectors>
    <collector DN="/CN=cm" node="cm.example.org:9618"/>
    <collector DN="/CN=cm" node="cm.example.org:9620-9630" secondary="True"/>
  </collectors>
  <files>
    <file absfname="/vo/check.sh" executable="True" period="600" prefix="NOPREFIX" after_entry="False"/>
(   <file absfname="/vo/wrap.sh" wrapper="True" period="0" prefix="ODD+"><untar_options cond_attr="TRUE"/></file>
    <file absfname="/vo=tools.tar.gz" untar="True"><untar_options dir="../tools" absdir_outattr="TOOLS"/></file>
  </files>
</frontend>
