# Java reads neither the proxy variables nor the system's certificates by itself.
school_java="-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true"
school_proxy=${HTTPS_PROXY:-${https_proxy:-}}
if [ -n "$school_proxy" ]; then
  school_proxy=${school_proxy#*://}
  school_proxy=${school_proxy##*@}
  school_proxy=${school_proxy%%/*}
  case $school_proxy in *:*) ;; *) school_proxy=$school_proxy:80 ;; esac
  for school_scheme in http https; do
    school_java="$school_java -D$school_scheme.proxyHost=${school_proxy%:*} -D$school_scheme.proxyPort=${school_proxy##*:}"
  done
  school_direct=$(printf %s "${NO_PROXY:-${no_proxy:-}}" | tr -d ' ' | sed 's/^\./*./; s/,\./,*./g; s/,/|/g')
  school_java="$school_java -Dhttp.nonProxyHosts=$school_direct"
fi
for school_store in /etc/ssl/certs/java/cacerts /etc/pki/ca-trust/extracted/java/cacerts; do
  if [ -r "$school_store" ]; then
    school_java="$school_java -Djavax.net.ssl.trustStore=$school_store -Djavax.net.ssl.trustStorePassword=changeit"
    break
  fi
done
export JAVA_TOOL_OPTIONS="$school_java ${JAVA_TOOL_OPTIONS:-}"
